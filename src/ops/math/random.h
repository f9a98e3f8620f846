#pragma once

#include <optional>

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: a shape. Gives float32 numbers that are uniform in [0, 1), or standard normal.
/// They go on from run to run. Without a seed, each session has its own.
struct Random {
  static constexpr std::string_view name = "Random";
  static constexpr bool is_random = true;
  bool normal = false;
  std::optional<uint64_t> seed;

  bool operator==(const Random&) const = default;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Makes the generators that start from now on, and have no seed, take theirs from this one.
void seed_random_operators(uint32_t seed);

}  // namespace wrenlite::ops

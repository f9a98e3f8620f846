#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x. Zeroes each element with the given probability and divides the others by
/// 1 - probability. The second output is a uint8 mask of x's shape, 1 where an element was kept.
/// The random numbers are MegEngine's for the same seed, and go on from run to run.
struct Dropout {
  static constexpr std::string_view name = "Dropout";
  static constexpr bool is_random = true;
  float probability = 0;
  uint64_t seed = 0;

  bool operator==(const Dropout&) const = default;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: the gradient of Dropout's result, its mask (any shape of the same size).
struct DropoutBackward {
  static constexpr std::string_view name = "DropoutBackward";
  float probability = 0;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

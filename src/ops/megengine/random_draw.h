#pragma once

#include "dnn/core/distribution.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// Random numbers that are MegEngine's for the same seed, and go on from run to run.
/// - uniform, in (0, 1], and normal take a shape, and give float32.
/// - permutation takes a count, and gives int32.
/// - gamma (shape parameter, scale), beta (alpha, beta) and poisson (rate) take float32 tensors of
///   one shape, and draw once for each element.
struct RandomDraw {
  using Distribution = dnn::Distribution;

  static constexpr std::string_view name = "RandomDraw";
  static constexpr bool is_random = true;
  Distribution distribution = Distribution::uniform;
  uint64_t seed = 0;

  bool operator==(const RandomDraw&) const = default;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

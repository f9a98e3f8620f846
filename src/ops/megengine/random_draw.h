#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Random numbers that are MegEngine's for the same seed, and go on from run to run.
struct RandomDraw {
  enum class Distribution : uint8_t {
    uniform,      ///< Inputs: a shape. Gives float32 in (0, 1].
    normal,       ///< Inputs: a shape. Gives float32.
    permutation,  ///< Inputs: a count. Gives int32.
    // These take float32 tensors of one shape, and draw once for each element.
    gamma,    ///< Inputs: the shape parameter, the scale.
    beta,     ///< Inputs: alpha, beta.
    poisson,  ///< Inputs: the rate.
  };

  static constexpr std::string_view name = "RandomDraw";
  static constexpr bool is_random = true;
  Distribution distribution = Distribution::uniform;
  uint64_t seed = 0;

  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

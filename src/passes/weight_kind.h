#pragma once

#include "dnn/core/tensor.h"

namespace wrenlite::passes {

/// Which exact results arithmetic with a constant can give, from most to fewest.
enum class WeightKind : uint8_t {
  /// Small whole numbers times a power of two, as in a box or Sobel filter: any sum can be exact.
  whole,
  /// Mostly zeros, or all of one sign: a sum can be exactly 0, or have a sign that is certain.
  structured,
  /// Dense and irregular: a sum is exact only if all that it reads is 0.
  trained,
};

/// Judges a sample of each filter, and gives the kind with the most exact results. The answer is
/// cached on the constant.
WeightKind weight_kind(const Tensor& constant);

}  // namespace wrenlite::passes

#pragma once

#include "dnn/reference/unary_float.h"

/// The CPU's formulas in float32. The common functions are inline, and the many others are calls,
/// which keeps kernels small.
namespace wrenlite::dnn::cuda {

[[gnu::noinline]] WRENLITE_HOST_DEVICE inline float any_unary(Activation activation, float x) {
  return formula::unary_float(activation, x);
}

[[gnu::noinline]] WRENLITE_HOST_DEVICE inline float any_binary(BinaryFunction function, float a,
                                                               float b) {
  return formula::binary_float(function, a, b);
}

WRENLITE_HOST_DEVICE inline float apply(const Activation& activation, float x) {
  using enum UnaryFunction;
  if (activation.function == identity) return x;
  if (activation.function == relu) return formula::unary_float({relu}, x);
  return any_unary(activation, x);
}

WRENLITE_HOST_DEVICE inline float apply(BinaryFunction function, float a, float b) {
  if (function == BinaryFunction::add) return a + b;
  if (function == BinaryFunction::mul) return a * b;
  return any_binary(function, a, b);
}

/// What follows the sum of a convolution or a matrix product.
struct Epilogue {
  const float* bias = nullptr;
  const float* residual = nullptr;
  Activation activation;

  WRENLITE_HOST_DEVICE float operator()(float sum, int32_t column, int32_t in_residual) const {
    if (bias != nullptr) sum += bias[column];
    if (residual != nullptr) sum += residual[in_residual];
    return apply(activation, sum);
  }
};

}  // namespace wrenlite::dnn::cuda

#pragma once

#include "dnn/core/layout.h"

namespace wrenlite::dnn {

enum class UnaryFunction : uint8_t {
  // Any type.
  identity,
  // Integers and bool: bitwise, which for bool is logical.
  bit_not,
  // Floats and integers.
  abs,
  neg,
  sign,
  square,
  relu,
  // Floats.
  ceil,
  floor,
  round_even,
  round_away,
  sqrt,
  reciprocal,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  sigmoid,
  softplus,
  clip,              ///< min(max(x, alpha), beta)
  leaky_relu,        ///< x < 0 ? alpha * x : x
  elu,               ///< beta * (x < 0 ? alpha * expm1(x) : x)
  hard_sigmoid,      ///< clip(alpha * x + beta, 0, 1)
  hard_swish,        ///< x * hard_sigmoid(x), with the same alpha and beta
  affine,            ///< alpha * x + beta
  scaled_tanh,       ///< alpha * tanh(beta * x)
  softsign,          ///< x / (1 + |x|)
  thresholded_relu,  ///< x > alpha ? x : 0
  silu,
  gelu,
  gelu_tanh,
  mish,  ///< x * tanh(softplus(x))
};

/// A function of one element. Convolutions and matrix products apply one to their results.
struct Activation {
  UnaryFunction function = UnaryFunction::identity;
  float alpha = 0;
  float beta = 0;

  bool operator==(const Activation&) const = default;
  bool is_identity() const { return function == UnaryFunction::identity; }
};

/// NaN propagates through all of these. Integers wrap around, and give 0 when divided by 0.
enum class BinaryFunction : uint8_t {
  // Floats and integers.
  add,
  sub,
  mul,
  div,  ///< integers round towards zero
  floor_div,
  mod,   ///< has the sign of the divisor, as in Python
  fmod,  ///< has the sign of the dividend, as in C
  pow,
  min,
  max,
  prelu,  ///< a < 0 ? a * b : a
  // Floats.
  atan2,
  // Integers. A count that is negative or past the width shifts everything out.
  shift_left,
  shift_right,
  // Integers and bool.
  bit_and,
  bit_or,
  bit_xor,
  // Any type, giving bool.
  equal,
  not_equal,
  less,
  less_equal,
};

constexpr bool is_comparison(BinaryFunction function) { return function >= BinaryFunction::equal; }

constexpr bool accepts(UnaryFunction function, DType dtype) {
  if (function == UnaryFunction::identity) return true;
  if (function == UnaryFunction::bit_not) return !is_float(dtype);
  return is_float(dtype) || (is_integer(dtype) && function <= UnaryFunction::relu);
}

constexpr bool accepts(BinaryFunction function, DType dtype) {
  if (function <= BinaryFunction::prelu) return dtype != DType::boolean;
  if (function == BinaryFunction::atan2) return is_float(dtype);
  if (function <= BinaryFunction::shift_right) return is_integer(dtype);
  return is_comparison(function) || !is_float(dtype);
}

/// Frame: x -> y, which may be the same memory.
struct UnaryProblem {
  Activation activation;
  Layout x;
  Layout y;
};

/// Frame: a, b -> y, which may be the same memory as either. a and b broadcast to y.
struct BinaryProblem {
  BinaryFunction function = BinaryFunction::add;
  Layout a;
  Layout b;
  Layout y;
};

/// Frame: x -> y. x broadcasts to y. If the element types differ, floats become integers by
/// rounding towards zero and saturating (NaN gives 0), and integers wrap around.
struct CopyProblem {
  Layout x;
  Layout y;
};

}  // namespace wrenlite::dnn

#pragma once

#include "dnn/core/kernels.h"

/// Conversions between floats and quantised integers.
namespace wrenlite::dnn {

/// Where a value halfway between two integers goes.
enum class Ties : uint8_t { to_even, away_from_zero };

/// Frame: x, float32 scale, zero point -> y. The scale and zero point broadcast to y. The integers,
/// zero point included, have one type of at most 32 bits; the other side is float32.
struct QuantizeProblem {
  Layout x;
  Layout scale;
  Layout zero_point;
  Layout y;
};

/// y = saturate(round(x / scale) + zero point). NaN gives the lowest value.
Kernel quantize(const QuantizeProblem& problem, Ties ties);
/// y = (x - zero point) * scale.
Kernel dequantize(const QuantizeProblem& problem);

}  // namespace wrenlite::dnn

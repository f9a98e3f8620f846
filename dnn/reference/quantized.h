#pragma once

#include "dnn/core/kernels.h"

/// Exact integer arithmetic for quantised models.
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

/// Frame: int16 x, int16 weights {out_channels, taps, in_channels / groups}, int32 bias or null
/// -> int32 y, whose sums wrap around. There is no residual or activation.
Kernel integer_conv(const ConvProblem& problem, int threads);

/// Frame: int16 a, int16 b -> int32 y. The columns of b are contiguous, like the rows of a and y.
Kernel integer_matmul(const MatMulProblem& problem);

}  // namespace wrenlite::dnn

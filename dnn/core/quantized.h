#pragma once

#include "dnn/core/layout.h"
#include "dnn/core/ties.h"

/// Problems on quantised integers.
namespace wrenlite::dnn {

/// To quantise: y = saturate(round(x / scale) + zero point), and NaN gives the lowest value.
/// To dequantise: y = (x - zero point) * scale.
///
/// Frame: x, float32 scale, zero point -> y. The scale and zero point broadcast to y. The integers,
/// zero point included, have one type of at most 32 bits; the other side is float32.
struct QuantizeProblem {
  Layout x;
  Layout scale;
  Layout zero_point;
  Layout y;
  Ties ties = Ties::to_even;
};

}  // namespace wrenlite::dnn

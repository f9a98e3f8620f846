#pragma once

#include <optional>

#include "dnn/core/tensor.h"
#include "ops/quantized/quantize.h"
#include "ops/quantized/weight_only.h"

namespace wrenlite::passes {

/// The constant operands of a Dequantize.
struct QuantizedWeights {
  ops::Dequantize op;
  /// The integers are what `unpack` makes of these.
  Tensor bytes;
  ops::UnpackBits unpack;
  Tensor scale;
  /// May be null.
  Tensor zero_point;
};

struct EncodedWeights {
  dnn::CodedMatrix matrix;
  Tensor codes;
  Tensor scales;
  /// May be null.
  Tensor zero_points;
};

/// The same matrix in the layout of the weight-only kernels, with `depth_axis` as its depth. Empty
/// if that cannot hold it, as when the scale changes with each step along the depth.
std::optional<EncodedWeights> encode_weights(const QuantizedWeights& weights, int depth_axis);

}  // namespace wrenlite::passes

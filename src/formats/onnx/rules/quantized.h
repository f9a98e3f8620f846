#pragma once

#include "formats/onnx/node_reader.h"

/// Rules that com.microsoft shares with the default domain.
namespace wrenlite::formats::onnx {

void quantize_linear(NodeReader& n);
void dequantize_linear(NodeReader& n);

/// The int32 result of a QLinearConv whose input is `x`, requantised.
Var quantized_conv(NodeReader& n, Var x);

/// A matrix product's scale for its left operand, in a shape that broadcasts to the result.
Var per_row(Var scale);

/// Rounds float32 `steps`, which are multiples of the result's scale already.
Var requantize(Var steps, Var zero_point);

}  // namespace wrenlite::formats::onnx

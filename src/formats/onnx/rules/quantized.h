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

/// The matrix product of two quantised operands, in the type of `b_scale`.
Var dequantized_product(Var a, Var b, Var a_scale, Var b_scale, Var a_zero_point, Var b_zero_point);

/// Rounds float32 `steps`, which are multiples of the result's scale already.
Var requantize(Var steps, Var zero_point);

}  // namespace wrenlite::formats::onnx

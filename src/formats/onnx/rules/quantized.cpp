#include "formats/onnx/rules/quantized.h"

#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/quantized/integer_product.h"
#include "ops/quantized/quantize.h"

namespace wrenlite::formats::onnx {
namespace {

ops::IntegerConv read_integer_conv(NodeReader& n, Var weights) {
  const ops::Conv conv = read_conv(n, weights);
  return {conv.window, conv.groups};
}

void quantized_matmul(NodeReader& n) {
  const Var sums =
      n.builder().add(ops::IntegerMatMul{}, {n.input(0), n.input(3), n.input(2), n.input(5)});
  const Var factor = per_row(to_float(n.input(1))) * to_float(n.input(4)) / to_float(n.input(6));
  n.gives(requantize(reshape_to(cast(sums, DType::f32) * factor, shape_of(sums)), n.input(7)));
}

constexpr Rule kQuantizedRules[] = {
    {"ConvInteger", [](NodeReader& n) { n.becomes(read_integer_conv(n, n.input(1)), 4); }},
    {"DequantizeLinear", dequantize_linear},
    {"DynamicQuantizeLinear", [](NodeReader& n) { n.becomes(ops::DynamicQuantize{}, 1); }},
    {"MatMulInteger", [](NodeReader& n) { n.becomes(ops::IntegerMatMul{}, 4); }},
    {"QLinearConv", [](NodeReader& n) { n.gives(quantized_conv(n, n.input(0))); }},
    {"QLinearMatMul", quantized_matmul},
    {"QuantizeLinear", quantize_linear},
};

}  // namespace

void quantize_linear(NodeReader& n) {
  n.disregard("saturate");  // It is about float8 only.
  const DType precision = n.dtype("precision", DType::f32);
  require_supported(precision == DType::f32, "a precision of {} is not supported", precision);
  const DType to = n.dtype("output_dtype", DType::u8);
  const Var zero_point = n.optional_input(2);
  n.becomes(ops::Quantize{n.integer("axis", 1), n.integer("block_size", 0)},
            {n.input(0), n.input(1), zero_point ? zero_point : cast(scalar(n, 0), to)});
}

void dequantize_linear(NodeReader& n) {
  const ops::Dequantize op{n.integer("axis", 1), n.integer("block_size", 0)};
  const Var four_bit = n.four_bit_input(0);
  const Var x = four_bit ? four_bit : n.input(0);
  const Var zero_point = four_bit ? n.four_bit_input(2) : n.optional_input(2);
  if (n.integer("output_dtype", 0) == 0) return n.becomes(op, {x, n.input(1), zero_point});
  const Var y = n.builder().add(op, {x, to_float(n.input(1)), zero_point});
  n.gives(cast(y, n.dtype("output_dtype")));
}

Var quantized_conv(NodeReader& n, Var x) {
  const Var sums = n.builder().add(read_integer_conv(n, n.input(3)),
                                   {x, n.input(3), n.input(2), n.input(5), n.optional_input(8)});
  const Var factor = n.input(1) * n.input(4) / n.input(6);
  return requantize(n.builder().add(ops::Dequantize{.axis = 1}, {sums, factor}), n.input(7));
}

Var per_row(Var scale) {
  return reshape_to(scale,
                    concat({slice(shape_of(scale), 0, 0, -2), ints(scale.builder(), {-1, 1})}, 0));
}

Var dequantized_product(Var a, Var b, Var a_scale, Var b_scale, Var a_zero_point,
                        Var b_zero_point) {
  const Var sums = a.builder().add(ops::IntegerMatMul{}, {a, b, a_zero_point, b_zero_point});
  const Var factor = per_row(to_float(a_scale)) * to_float(b_scale);
  return cast_like(reshape_to(cast(sums, DType::f32) * factor, shape_of(sums)), b_scale);
}

Var requantize(Var steps, Var zero_point) {
  Builder& builder = steps.builder();
  return builder.add(ops::Quantize{}, {steps, builder.constant(Tensor::scalar(1.0F)), zero_point});
}

Rules quantized_rules() { return selected_rules<"onnx", kQuantizedRules>(); }

}  // namespace wrenlite::formats::onnx

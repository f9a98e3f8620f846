#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "formats/onnx/rules/quantized.h"
#include "ops/quantized/integer_product.h"
#include "ops/quantized/quantize.h"

namespace wrenlite::formats::onnx {
namespace {

/// The tensor, scale and zero point in the inputs from `first` on, as floats.
Var dequantized(NodeReader& n, size_t first) {
  return n.builder().add(ops::Dequantize{},
                         {n.input(first), n.input(first + 1), n.optional_input(first + 2)});
}

/// Gives `y` with the scale and zero point in the inputs from `first` on.
void give_quantized(NodeReader& n, Var y, size_t first) {
  const Var zero_point = n.optional_input(first + 1);
  n.becomes(ops::Quantize{},
            {y, n.input(first), zero_point ? zero_point : scalar_like(n.input(0), 0)});
}

/// Applies `layer`, which takes channels first, to images with `spatial_axes`.
Var on_channels_last(Var x, int spatial_axes, FunctionRef<Var(Var)> layer) {
  Dims channels_first = Dims::iota(spatial_axes + 1);
  channels_first.insert(1, spatial_axes + 1);
  return transpose(layer(transpose(x, channels_first)), channels_last(spatial_axes + 2));
}

Var in_own_layout(NodeReader& n, Var x, int spatial_axes, FunctionRef<Var(Var)> layer) {
  return n.flag("channels_last") ? on_channels_last(x, spatial_axes, layer) : layer(x);
}

void channels_last_max_pool(NodeReader& n) {
  const ops::Pool pool = read_pool(n, dnn::PoolMode::max);
  n.gives(on_channels_last(n.input(0), pool.kernel.rank(),
                           [&](Var x) { return n.builder().add(pool, {x}); }));
}

template <BinaryFunction function>
void quantized_binary(NodeReader& n) {
  give_quantized(n, binary(function, dequantized(n, 0), dequantized(n, 3)), 6);
}

void average_pool(NodeReader& n) {
  ops::Pool pool = read_average_pool(n);
  // Unlike AveragePool, it also counts what a last window has beyond the padding.
  if (pool.ceil_mode && pool.mode == dnn::PoolMode::average_with_padding)
    pool.mode = dnn::PoolMode::average_of_window;
  give_quantized(n,
                 in_own_layout(n, dequantized(n, 0), pool.kernel.rank(),
                               [&](Var x) { return n.builder().add(pool, {x}); }),
                 3);
}

void global_average_pool(NodeReader& n) {
  give_quantized(n,
                 in_own_layout(n, dequantized(n, 0), 2,
                               [&](Var x) { return n.builder().add(ops::GlobalPool{}, {x}); }),
                 3);
}

void concat_rule(NodeReader& n) {
  std::vector<Var> parts;
  for (size_t first = 2; first < n.input_count(); first += 3)
    parts.push_back(dequantized(n, first));
  give_quantized(n, concat(parts, n.integer("axis")), 0);
}

void conv(NodeReader& n) {
  const Tensor weights = n.input(3).constant();
  const int spatial_axes = weights ? std::max(weights.shape().rank() - 2, 1) : 2;
  n.gives(in_own_layout(n, n.input(0), spatial_axes, [&](Var x) { return quantized_conv(n, x); }));
}

void leaky_relu(NodeReader& n) {
  give_quantized(n, unary(UnaryFunction::leaky_relu, dequantized(n, 0), n.real("alpha", 0.01F)), 3);
}

void softmax_rule(NodeReader& n) {
  give_quantized(
      n, apply_like_softmax(softmax, dequantized(n, 0), n.integer("axis", -1), n.integer("opset")),
      3);
}

void gemm(NodeReader& n) {
  const auto operand = [&](size_t index, std::string_view flag) {
    return n.flag(flag) ? transpose(n.input(index), {1, 0}) : n.input(index);
  };
  Var sums = n.builder().add(ops::IntegerMatMul{},
                             {operand(0, "transA"), operand(3, "transB"), n.input(2), n.input(5)});
  if (const Var bias = n.optional_input(6)) sums = sums + bias;
  const Var factor = scaled(n.input(1), n.real("alpha", 1)) * n.input(4);
  const Var scale = n.optional_input(7);
  n.gives(scale ? requantize(cast(sums, DType::f32) * (factor / scale), n.input(8))
                : cast(sums, DType::f32) * factor);
}

/// `a` holds the left operand, its scale and its zero point. The arguments are inputs' indices.
void give_float_product(NodeReader& n, const std::vector<Var>& a, size_t scale, size_t zero_point) {
  const Var y = dequantized_product(a[0], n.input(1), a[1], n.input(scale), a[2],
                                    n.optional_input(zero_point));
  const Var bias = n.optional_input(zero_point + 1);
  n.gives(bias ? y + bias : y);
}

constexpr Rule kMicrosoftQuantizedRules[] = {
    {"DequantizeLinear", dequantize_linear},
    {"DynamicQuantizeMatMul",
     [](NodeReader& n) {
       give_float_product(n, n.builder().add(ops::DynamicQuantize{}, {n.input(0)}, 3), 2, 3);
     }},
    {"MatMulIntegerToFloat",
     [](NodeReader& n) {
       give_float_product(n, {n.input(0), n.input(2), n.optional_input(4)}, 3, 5);
     }},
    {"NhwcMaxPool", channels_last_max_pool},
    {"QGemm", gemm},
    {"QLinearAdd", quantized_binary<BinaryFunction::add>},
    {"QLinearAveragePool", average_pool},
    {"QLinearConcat", concat_rule},
    {"QLinearConv", conv},
    {"QLinearGlobalAveragePool", global_average_pool},
    {"QLinearLeakyRelu", leaky_relu},
    {"QLinearMul", quantized_binary<BinaryFunction::mul>},
    {"QLinearSigmoid",
     [](NodeReader& n) { give_quantized(n, unary(UnaryFunction::sigmoid, dequantized(n, 0)), 3); }},
    {"QLinearSoftmax", softmax_rule},
    {"QLinearWhere",
     [](NodeReader& n) {
       give_quantized(n, where(n.input(0), dequantized(n, 1), dequantized(n, 4)), 7);
     }},
    {"QuantizeLinear", quantize_linear},
};

}  // namespace

Rules microsoft_quantized_rules() { return selected_rules<"onnx", kMicrosoftQuantizedRules>(); }

}  // namespace wrenlite::formats::onnx

#include "formats/onnx/rules/common.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise/arithmetic.h"
#include "ops/layers/matmul.h"
#include "ops/shape/range.h"
#include "ops/shape/reshape.h"
#include "ops/shape/view.h"

namespace wrenlite::formats::onnx {

Var reshape_to(Var x, Var shape) { return x.builder().add(ops::Reshape{}, {x, shape}); }

Var reshape_keeping(Var x, const Shape& shape) {
  return x.builder().add(ops::Reshape{.zero_copies = true}, {x, ints(x.builder(), shape)});
}

Var expand_to(Var x, Var shape) { return x.builder().add(ops::Expand{}, {x, shape}); }

Var extent_of(Var x, int64_t axis) {
  return gather(shape_of(x), x.builder().constant(Tensor::scalar(axis)), 0);
}

Var count_to(Var count) {
  return count.builder().add(ops::Range{}, {scalar_like(count, 0), count, scalar_like(count, 1)});
}

Var diagonals_of(Var x) {
  return count_to(extent_of(x, -1)) - unsqueeze(count_to(extent_of(x, -2)), {1});
}

Var squared_norms(Var x) { return reduce(Reduction::sum, unary(UnaryFunction::square, x), {-1}); }

Var to_float(Var x) { return x.builder().add(ops::ToFloat{}, {x}); }

Var scaled(Var x, float factor) { return factor == 1 ? x : cast_like(to_float(x) * factor, x); }

Var apply_like_softmax(Var (*function)(Var, int64_t), Var x, int64_t axis, int64_t opset) {
  if (opset >= 13 || axis == -1) return function(x, axis);
  return reshape_to(function(x.builder().add(ops::Flatten{axis}, {x}), 1), shape_of(x));
}

ops::WindowSpec read_window(NodeReader& n) {
  ops::WindowSpec window{.strides = n.dims("strides"), .dilations = n.dims("dilations")};
  const Dims pads = n.dims("pads");
  require(pads.rank() % 2 == 0, "the pads {} are not in pairs", pads);
  const std::string_view auto_pad = n.text("auto_pad", "NOTSET");
  if (auto_pad == "NOTSET" || auto_pad.empty()) {
    window.pads_begin = pads.slice(0, pads.rank() / 2);
    window.pads_end = pads.slice(pads.rank() / 2, pads.rank());
  } else if (auto_pad != "VALID") {
    window.auto_pad = n.choice("auto_pad", window.auto_pad, {"NOTSET", "SAME_UPPER", "SAME_LOWER"});
  }
  return window;
}

ops::Conv read_conv(NodeReader& n, Var weights) {
  const Dims kernel = n.dims("kernel_shape");
  if (const Tensor known = weights.constant(); known && kernel.rank() > 0) {
    const Shape& shape = known.shape();
    require(shape.rank() > 2 && shape.slice(2, shape.rank()) == kernel,
            "kernel_shape {} does not suit the weights {}", kernel, shape);
  }
  return {.window = read_window(n), .groups = n.integer("group", 1)};
}

ops::Pool read_pool(NodeReader& n, dnn::PoolMode mode) {
  return {mode, n.dims("kernel_shape"), read_window(n), n.flag("ceil_mode")};
}

ops::Pool read_average_pool(NodeReader& n) {
  using enum dnn::PoolMode;
  return read_pool(n, n.flag("count_include_pad") ? average_with_padding : average);
}

Var read_gemm(NodeReader& n) {
  const ops::MatMul product{.transpose_a = n.flag("transA"), .transpose_b = n.flag("transB")};
  const Var y = scaled(n.builder().add(product, {n.input(0), n.input(1)}), n.real("alpha", 1));
  const Var c = n.optional_input(2);
  const float beta = n.real("beta", 1);
  return c && beta != 0 ? y + scaled(c, beta) : y;
}

Activation named_activation(std::string_view op_type, FunctionRef<float(int, float)> parameter) {
  using enum UnaryFunction;
  struct Named {
    const char* name;
    /// How many of the defaults the model can replace.
    int parameters;
    Activation defaults;
  };
  static constexpr Named kActivations[] = {
      {"affine", 2, {affine, 1, 0}},
      {"clip", 2, {clip, -HUGE_VALF, HUGE_VALF}},
      {"elu", 1, {elu, 1, 1}},
      {"hardsigmoid", 2, {hard_sigmoid, 0.2F, 0.5F}},
      {"hardswish", 0, {hard_swish, 1.0F / 6, 0.5F}},
      {"leakyrelu", 1, {leaky_relu, 0.01F}},
      {"relu", 0, {relu}},
      {"scaledtanh", 2, {scaled_tanh, 1, 1}},
      {"sigmoid", 0, {sigmoid}},
      {"softplus", 0, {softplus}},
      {"softsign", 0, {softsign}},
      {"tanh", 0, {tanh}},
      {"thresholdedrelu", 1, {thresholded_relu, 1}},
  };
  const auto is_same_letter = [](char given, char lower) { return (given | 0x20) == lower; };
  for (const Named& named : kActivations) {
    if (!std::ranges::equal(op_type, std::string_view(named.name), is_same_letter)) continue;
    Activation activation = named.defaults;
    if (named.parameters > 0) activation.alpha = parameter(0, activation.alpha);
    if (named.parameters > 1) activation.beta = parameter(1, activation.beta);
    return activation;
  }
  fail_unsupported("the activation '{}' is not supported", op_type);
}

}  // namespace wrenlite::formats::onnx

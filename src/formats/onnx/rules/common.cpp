#include "formats/onnx/rules/common.h"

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
  if (op_type == "Relu") return {relu};
  if (op_type == "Tanh") return {tanh};
  if (op_type == "Sigmoid") return {sigmoid};
  if (op_type == "Softplus") return {softplus};
  if (op_type == "LeakyRelu") return {leaky_relu, parameter(0, 0.01F)};
  if (op_type == "Elu") return {elu, parameter(0, 1), 1};
  if (op_type == "HardSigmoid") return {hard_sigmoid, parameter(0, 0.2F), parameter(1, 0.5F)};
  if (op_type == "HardSwish") return {hard_swish, 1.0F / 6, 0.5F};
  if (op_type == "Clip") return {clip, parameter(0, -HUGE_VALF), parameter(1, HUGE_VALF)};
  fail_unsupported("the activation '{}' is not supported", op_type);
}

}  // namespace wrenlite::formats::onnx

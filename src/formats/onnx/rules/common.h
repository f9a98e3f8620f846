#pragma once

// What the files of rules share.
#include "formats/onnx/rules.h"
#include "ops/conv.h"
#include "ops/expr.h"
#include "ops/pool.h"

namespace wrenlite::formats::onnx {

template <class T>
Var scalar(NodeReader& n, T value) {
  return n.builder().constant(Tensor::scalar(value));
}

/// As reshape(), to a shape that is computed.
Var reshape_to(Var x, Var shape);
/// As reshape(), but an extent of 0 keeps the input's.
Var reshape_keeping(Var x, const Shape& shape);
Var expand_to(Var x, Var shape);
/// The extent of one axis, as an int64 scalar.
Var extent_of(Var x, int64_t axis);
/// See ops::ToFloat.
Var to_float(Var x);
/// x * factor, which need not be whole if x holds integers.
Var scaled(Var x, float factor);

/// Reads strides, dilations, pads and auto_pad.
ops::WindowSpec read_window(NodeReader& n);
/// Reads the attributes of Conv and its relatives.
ops::Conv read_conv(NodeReader& n, Var weights);
ops::Pool read_pool(NodeReader& n, dnn::PoolMode mode);
ops::Pool read_average_pool(NodeReader& n);
/// alpha * A * B + beta * C, from the first three inputs.
Var read_gemm(NodeReader& n);
/// The function of an activation operator. `parameter(index, fallback)` gives its alpha and beta.
Activation named_activation(std::string_view op_type, FunctionRef<float(int, float)> parameter);

}  // namespace wrenlite::formats::onnx

#pragma once

// What the files of rules share.
#include "formats/onnx/rules.h"
#include "ops/expr.h"
#include "ops/layers/conv.h"
#include "ops/layers/pool.h"

namespace wrenlite::formats::onnx {

template <class T>
Var scalar(NodeReader& n, T value) {
  return n.builder().constant(Tensor::scalar(value));
}

template <class T>
Var vector_of(NodeReader& n, const std::vector<T>& values) {
  return n.builder().constant(Tensor::of({std::ssize(values)}, values));
}

/// As reshape(), to a shape that is computed.
Var reshape_to(Var x, Var shape);
/// As reshape(), but an extent of 0 keeps the input's.
Var reshape_keeping(Var x, const Shape& shape);
Var expand_to(Var x, Var shape);
/// The extent of one axis, as an int64 scalar.
Var extent_of(Var x, int64_t axis);
/// 0, 1, ..., count - 1, for an int64 count.
Var count_to(Var count);
/// For the matrices in x, each element's column less its row.
Var diagonals_of(Var x);
/// The sum of squares along the last axis, which stays.
Var squared_norms(Var x);
/// See ops::ToFloat.
Var to_float(Var x);
/// x * factor, which need not be whole if x holds integers.
Var scaled(Var x, float factor);

/// Applies `function` along the axis or, before opset 13, to all axes from that one on together.
Var apply_like_softmax(Var (*function)(Var, int64_t), Var x, int64_t axis, int64_t opset);

/// Reads strides, dilations, pads and auto_pad.
ops::WindowSpec read_window(NodeReader& n);
/// Reads the attributes of Conv and its relatives.
ops::Conv read_conv(NodeReader& n, Var weights);
ops::Pool read_pool(NodeReader& n, dnn::PoolMode mode);
ops::Pool read_average_pool(NodeReader& n);
/// alpha * A * B + beta * C, from the first three inputs.
Var read_gemm(NodeReader& n);
/// The function of an activation operator, whose name may be in any case of letters.
/// `parameter(index, fallback)` gives its alpha and beta.
Activation named_activation(std::string_view op_type, FunctionRef<float(int, float)> parameter);

}  // namespace wrenlite::formats::onnx

#include <cmath>
#include <utility>

#include "ops/gradients/rules.h"
#include "ops/layers/conv.h"
#include "ops/layers/matmul.h"
#include "ops/layers/pool.h"
#include "ops/megengine/stacked_conv.h"
#include "ops/shape/pad.h"

namespace wrenlite::ops {
namespace {

using enum Conv::Input;

Dims spatial(const Shape& shape) { return shape.slice(2, shape.rank()); }

/// Spells out the bias, residual and activation, if the operator has any.
template <class Op>
std::optional<Gradients> epilogue_gradients(Op op, const ForwardStep& step,
                                            const Shape& bias_shape) {
  const Activation activation = std::exchange(op.activation, {});
  if (activation.is_identity() && !step.optional_input(kBias) && !step.optional_input(kResidual))
    return {};
  return gradients_by_definition(step, [&](const std::vector<Var>& inputs) {
    Var y = inputs[kX].builder().add(op, {inputs[kX], inputs[kWeights]});
    if (step.optional_input(kBias)) y = y + reshape(inputs[kBias], bias_shape);
    if (step.optional_input(kResidual)) y = y + inputs[kResidual];
    return unary(activation.function, y, activation.alpha, activation.beta);
  });
}

Shape channel_shape(Var images) {
  Shape shape = Dims::filled(images.rank() - 1, 1);
  shape[0] = images.shape()[1];
  return shape;
}

/// MatMul::expand() has left matrices, of which only the second may be transposed.
Gradients matmul_gradients(const MatMul& op, const ForwardStep& step) {
  if (auto gradients = epilogue_gradients(op, step, {step.y().shape().back()})) return *gradients;
  const Var a = step.inputs[0];
  const Var b = step.inputs[1];
  const Var g = step.gradient();
  const Var of_a = step.builder.add(MatMul{.transpose_b = !op.transpose_b}, {g, b});
  const Var of_b = step.builder.add(MatMul{.transpose_a = true},
                                    {op.transpose_b ? g : a, op.transpose_b ? a : g});
  return {sum_to(of_a, a.shape()), sum_to(of_b, b.shape())};
}

Var stacked(Var weights, int64_t groups) {
  Shape shape = weights.shape();
  shape[0] /= groups;
  shape.insert(0, groups);
  return reshape(weights, shape);
}

Var filter_gradient(const Conv& op, Var x, Var weights, Var g) {
  const Var result =
      x.builder().add(StackedConvBackwardFilter{op.window}, {x, g, stacked(weights, op.groups)});
  return reshape(result, weights.shape());
}

Gradients conv_gradients(const Conv& op, const ForwardStep& step) {
  if (auto gradients = epilogue_gradients(op, step, channel_shape(step.y()))) return *gradients;
  const Var x = step.x();
  const Var weights = step.inputs[kWeights];
  dnn::Window axes = op.window.slide(x.shape(), spatial(weights.shape()));
  Conv padded{{op.window.strides, op.window.dilations}, op.groups};
  for (int i = 0; i < x.rank() - 2; ++i) {
    padded.window.pads_begin.push_back(spatial_axis(axes, x.rank() - 2, i).pad_begin);
    padded.window.pads_end.push_back(spatial_axis(axes, x.rank() - 2, i).pad_end);
  }
  const Var g = step.gradient();
  return {
      step.builder.add(StackedConvBackwardData{padded.window}, {g, stacked(weights, op.groups), x}),
      filter_gradient(padded, x, weights, g)};
}

/// The adjoint is the plain convolution of the gradient, with what was cut off it put back.
Gradients conv_transpose_gradients(const ConvTranspose& op, const ForwardStep& step) {
  if (auto gradients = epilogue_gradients(op, step, channel_shape(step.y()))) return *gradients;
  const Var x = step.x();
  const Var weights = step.inputs[kWeights];
  dnn::Window axes = op.window_for(x.shape(), weights.shape());
  std::vector<int64_t> pads(size_t{2} * x.rank());
  for (int i = 2; i < x.rank(); ++i) {
    const dnn::WindowAxis& axis = spatial_axis(axes, x.rank() - 2, i - 2);
    pads[i] = axis.pad_begin;
    pads[x.rank() + i] = axis.source(axis.input - 1, axis.kernel - 1) + 1 - axis.output;
  }
  const Var uncut = step.builder.add(
      Pad{}, {step.gradient(), step.builder.constant(Tensor::of({std::ssize(pads)}, pads))});
  const Conv adjoint{{op.window.strides, op.window.dilations}, op.groups};
  return {step.builder.add(adjoint, {uncut, weights}), filter_gradient(adjoint, uncut, weights, x)};
}

/// Pools one axis of x, counted from the end, by reducing a list of the elements in each window.
Var pool_axis(dnn::PoolMode mode, Var x, int along, const dnn::WindowAxis& axis) {
  const Tensor sources({DType::i64, {axis.output, axis.kernel}});
  for (int64_t i = 0; int64_t & source : sources.elements<int64_t>()) {
    source = axis.source(i / axis.kernel, i % axis.kernel);
    if (!axis.is_inside(source)) source = axis.input;
    ++i;
  }
  Builder& builder = x.builder();
  const bool is_max = mode == dnn::PoolMode::max;
  const Var padded = builder.add(
      Pad{},
      {x, ints(builder, {0, 1}), scalar_like(x, is_max ? -INFINITY : 0), ints(builder, {along})});
  const Var windows = gather(padded, builder.constant(sources), along);
  if (is_max) return reduce(Reduction::max, windows, {along}, false);

  const Tensor divisors({DType::i64, {axis.output}});
  for (int64_t i = 0; int64_t & divisor : divisors.elements<int64_t>()) {
    divisor = dnn::PoolProblem{mode}.divisor(axis, i++);
  }
  const Var per_position =
      unsqueeze(builder.constant(divisors), Dims::iota(-along).slice(1, -along));
  return reduce(Reduction::sum, windows, {along}, false) / cast_like(per_position, x);
}

Gradients pool_gradients(const Pool& op, const ForwardStep& step) {
  dnn::Window axes = op.window.slide(step.x().shape(), op.kernel, op.ceil_mode);
  const int rank = op.kernel.rank();
  return gradients_by_definition(step, [&](const std::vector<Var>& inputs) {
    Var y = inputs[0];
    for (int i = 0; i < rank; ++i) y = pool_axis(op.mode, y, i - rank, spatial_axis(axes, rank, i));
    return y;
  });
}

}  // namespace

std::optional<Gradients> layer_rule(const Operator& op, const ForwardStep& step) {
  if (const auto* matmul = op.as<MatMul>()) return matmul_gradients(*matmul, step);
  if (const auto* conv = op.as<Conv>()) return conv_gradients(*conv, step);
  if (const auto* conv = op.as<ConvTranspose>()) return conv_transpose_gradients(*conv, step);
  if (const auto* pool = op.as<Pool>()) return pool_gradients(*pool, step);
  return {};
}

}  // namespace wrenlite::ops

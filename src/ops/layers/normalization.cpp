#include "ops/layers/normalization.h"

#include <cmath>

#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> Softmax::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  if (x.dtype() != DType::f64) return widen_half_floats(context, *this);
  const Var shifted = x - reduce(Reduction::max, x, {axis});
  const Var powers = unary(UnaryFunction::exp, shifted);
  const Var sum = reduce(Reduction::sum, powers, {axis});
  return {logarithm ? shifted - unary(UnaryFunction::log, sum) : powers / sum};
}

void Softmax::infer(InferContext& context) const {
  const TensorType x = context.input(0, DType::f32);
  x.shape.resolve_axis(axis);
  context.set_output(0, x);
}

void Softmax::layout(LayoutContext& context) const {
  context.produce(0, LayoutRule::dense(context.accept_dense(0)));
  context.may_overwrite(0);
}

double Softmax::operation_count(const NodeOperands& operands) const {
  return kOperationsPerElement * elements(operands.output(0));
}

dnn::Kernel Softmax::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  return context.kernels().softmax({x.split_in_memory(x.shape.resolve_axis(axis)), logarithm});
}

FloatRoles Normalize::float_roles() const {
  const bool is_guarded = std::isnormal(epsilon);
  return {.inputs = FloatRoles::kAll, .scrutiny = is_guarded ? Scrutiny::none : Scrutiny::domain};
}

std::vector<Var> Normalize::expand(const ExpandContext& context) const {
  return widen_half_floats(context, *this);
}

void Normalize::infer(InferContext& context) const {
  const TensorType x = context.input(0, DType::f32);
  const Shape normalized = x.shape.slice(x.shape.resolve_axis(axis), x.shape.rank());
  for (const size_t i : {1, 2}) {
    if (!context.has_input(i)) continue;
    const Shape given = context.input(i, DType::f32).shape;
    require(given.product() == normalized.product(),
            "a scale or bias of {} does not suit the axes {}", given, normalized);
  }
  context.set_output(0, x);
}

void Normalize::layout(LayoutContext& context) const { context.may_overwrite(0); }

double Normalize::operation_count(const NodeOperands& operands) const {
  // Mean, difference, square, sum, quotient, scale and shift.
  return 7 * elements(operands.output(0));
}

dnn::Kernel Normalize::bind(const BindContext& context) const {
  const Shape& shape = context.input(0).shape;
  const AxisSplit split = split_axes(shape, shape.resolve_axis(axis), shape.rank());
  return context.kernels().normalize({split.outer, split.length, epsilon, centre});
}

std::vector<Var> BatchNorm::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  require(x.rank() >= 2, "the input {} has no channel axis", x.shape());
  const DType wide = x.dtype() == DType::f64 ? DType::f64 : DType::f32;
  Shape channel_shape = Dims::filled(x.rank() - 1, 1);
  channel_shape[0] = x.shape()[1];
  const auto per_channel = [&](size_t i) {
    return reshape(cast(context.input(i), wide), channel_shape);
  };

  const Var scale = per_channel(1) / unary(UnaryFunction::sqrt, per_channel(4) + epsilon);
  const Var shift = per_channel(2) - per_channel(3) * scale;
  return {cast(cast(x, wide) * scale + shift, x.dtype())};
}

}  // namespace wrenlite::ops

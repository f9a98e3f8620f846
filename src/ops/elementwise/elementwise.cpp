#include "ops/elementwise/elementwise.h"

#include <cmath>

#include "dnn/core/indexing.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// The result follows the order of the input that says most about it: the largest, and among equals
/// one that is not a constant. That keeps channels-last activations channels-last.
AxisOrder leading_order(const LayoutContext& context) {
  const Layout& y = context.output(0);
  AxisOrder order = y.order();
  int64_t best = 0;
  for (size_t i = 0; i < context.input_count(); ++i) {
    const Layout x{y, context.input(i).broadcast_strides(y.shape)};
    int64_t weight = 2;
    for (int axis = 0; axis < y.shape.rank(); ++axis)
      weight *= x.strides[axis] != 0 ? y.shape[axis] : 1;
    if (!context.constant(i)) ++weight;
    if (weight <= best) continue;
    best = weight;
    order = x.order();
  }
  return order;
}

void require_inputs(const InferContext& context, size_t count) {
  require(context.input_count() == count, "it takes {} inputs, not {}", count,
          context.input_count());
}

}  // namespace

void lay_out_elementwise(LayoutContext& context) {
  const AxisOrder order = leading_order(context);
  context.produce(0, LayoutRule::any(order));
  for (size_t i = 0; i < context.input_count(); ++i) {
    const Layout& x = context.input(i);
    // Transposing once, in blocks, is faster than reading with a large stride.
    const bool crosses =
        x.shape == context.output(0).shape && x.is_dense(x.order()) && !x.is_dense(order);
    context.accept(i, crosses ? LayoutRule::dense(order) : LayoutRule::any(x.order()));
    context.may_overwrite(i);
  }
}

Scrutiny scrutiny_of(UnaryFunction function) {
  using enum UnaryFunction;
  switch (function) {
    case sign:
    case ceil:
    case floor:
    case round_even:
    case round_away:
    case thresholded_relu: return Scrutiny::last_bit;
    // Their domains end at 1 or -1.
    case log1p:
    case asin:
    case acos:
    case acosh:
    case atanh: return Scrutiny::cancellation;
    case sqrt:
    case reciprocal:
    case log: return Scrutiny::domain;
    default: return Scrutiny::none;
  }
}

Scrutiny scrutiny_of(BinaryFunction function) {
  using enum BinaryFunction;
  if (function == div || function == pow || function == atan2) return Scrutiny::domain;
  const bool has_steps = function == floor_div || function == mod || function == fmod;
  return has_steps || is_comparison(function) ? Scrutiny::last_bit : Scrutiny::none;
}

FloatRoles product_roles(const dnn::Activation& activation) {
  return {Flow::multiplies, FloatRoles::kAll, 1, scrutiny_of(activation.function)};
}

FloatRoles Unary::float_roles() const { return {.scrutiny = scrutiny_of(activation.function)}; }

void Unary::infer(InferContext& context) const {
  require_inputs(context, 1);
  const TensorType x = context.input(0);
  require(accepts(activation.function, x.dtype), "this function is not defined for {}", x.dtype);
  context.set_output(0, x);
}

void Unary::layout(LayoutContext& context) const { lay_out_elementwise(context); }

double Unary::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0));
}

dnn::Kernel Unary::bind(const BindContext& context) const {
  return context.kernels().unary({activation, context.input(0), context.output(0)});
}

FloatRoles Binary::float_roles() const {
  const bool picks = function == BinaryFunction::min || function == BinaryFunction::max;
  return {picks ? Flow::picks : Flow::computes, FloatRoles::kAll, is_comparison(function) ? 0U : 1U,
          scrutiny_of(function)};
}

void Binary::infer(InferContext& context) const {
  require_inputs(context, 2);
  const TensorType a = context.input(0);
  const TensorType b = context.input(1, a.dtype);
  require(accepts(function, a.dtype), "this function is not defined for {}", a.dtype);
  context.set_output(
      0, {is_comparison(function) ? DType::boolean : a.dtype, broadcast(a.shape, b.shape)});
}

void Binary::layout(LayoutContext& context) const { lay_out_elementwise(context); }

double Binary::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0));
}

dnn::Kernel Binary::bind(const BindContext& context) const {
  return context.kernels().binary(
      {function, context.input(0), context.input(1), context.output(0)});
}

void Where::infer(InferContext& context) const {
  require_inputs(context, 3);
  const TensorType a = context.input(1);
  const Shape values = broadcast(a.shape, context.input(2, a.dtype).shape);
  context.set_output(0, {a.dtype, broadcast(context.input(0, DType::boolean).shape, values)});
}

void Where::layout(LayoutContext& context) const { lay_out_elementwise(context); }

double Where::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0));
}

dnn::Kernel Where::bind(const BindContext& context) const {
  return context.kernels().select(
      {context.input(0), context.input(1), context.input(2), context.output(0)});
}

FloatRoles Cast::float_roles() const {
  return {
      .inputs = 0, .outputs = 0, .scrutiny = is_float(to) ? Scrutiny::none : Scrutiny::last_bit};
}

std::vector<Var> Cast::expand(const ExpandContext& context) const {
  if (context.input(0).dtype() == to) return {context.input(0)};
  return {};
}

void Cast::infer(InferContext& context) const {
  require_inputs(context, 1);
  context.set_output(0, {to, context.input(0).shape});
}

void Cast::layout(LayoutContext& context) const { lay_out_elementwise(context); }

dnn::Kernel Cast::bind(const BindContext& context) const {
  return context.kernels().copy({context.input(0), context.output(0)});
}

std::vector<Var> CastLike::expand(const ExpandContext& context) const {
  return {cast(context.input(0), context.input(1).dtype())};
}

std::vector<Var> Clip::expand(const ExpandContext& context) const {
  // Constant bounds become a clip activation in passes/recognize_activations.
  Var y = context.input(0);
  const auto bound = [&](size_t index) { return reshape(context.input(index), {}); };
  if (context.has_input(1)) y = binary(BinaryFunction::max, y, bound(1));
  if (context.has_input(2)) y = binary(BinaryFunction::min, y, bound(2));
  return {y};
}

}  // namespace wrenlite::ops

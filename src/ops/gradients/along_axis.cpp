#include "ops/gradients/rules.h"
#include "ops/indexing/scatter.h"
#include "ops/layers/normalization.h"
#include "ops/reduction/cumprod.h"
#include "ops/reduction/cumsum.h"
#include "ops/reduction/ranking.h"
#include "ops/reduction/reduce.h"

namespace wrenlite::ops {
namespace {

/// The product of all other elements, without dividing by a zero.
Var product_of_others(Var x, const Dims& axes) {
  const Var is_zero = binary(BinaryFunction::equal, x, scalar_like(x, 0));
  const Var zeros = cast(is_zero, DType::i64);
  const Var has_no_other_zero =
      binary(BinaryFunction::equal, reduce(Reduction::sum, zeros, axes), zeros);
  const Var factors = where(is_zero, scalar_like(x, 1), x);
  return only_where(has_no_other_zero, reduce(Reduction::product, factors, axes) / factors);
}

Var reduce_gradient(const Reduce& op, const ForwardStep& step) {
  const Var x = step.x();
  const Var given = step.optional_input(1);
  Dims axes = given ? resolve_axes(Dims(given.constant().to_ints()), x.rank()) : Dims();
  if (axes.rank() == 0) axes = Dims::iota(x.rank());
  Shape kept = x.shape();
  for (const int64_t axis : axes) kept[axis] = 1;
  const Var g = reshape(step.gradient(), kept);

  switch (op.reduction) {
    case Reduction::sum: return broadcast_to(g, x.shape());
    case Reduction::mean:
      return broadcast_to(g / static_cast<double>(x.shape().permuted(axes).product()), x.shape());
    case Reduction::product: return g * product_of_others(x, axes);
    case Reduction::min:
    case Reduction::max: break;
  }
  // Equal extremes share the gradient.
  const Var is_extreme = binary(BinaryFunction::equal, x, reshape(step.y(), kept));
  return only_where(is_extreme, g / reduce(Reduction::sum, cast_like(is_extreme, x), axes));
}

/// The product before each element, times s[i] = g[i] + x[i + 1] * s[i + 1], so that nothing is
/// divided by a zero. Each round doubles the number of terms in s.
Var cumprod_gradient(const CumProd& op, const ForwardStep& step) {
  const Var x = step.x();
  const int axis = x.shape().resolve_axis(step.inputs[1].constant().to_int());
  const int64_t extent = x.shape()[axis];
  const auto later = [&](Var values, int64_t distance) {
    const Var zeros = slice(filled_like(x, 0), axis, 0, distance);
    return op.reverse ? concat({zeros, slice(values, axis, 0, -distance)}, axis)
                      : concat({slice(values, axis, distance, extent), zeros}, axis);
  };
  Var sums = op.exclusive ? later(step.gradient(), 1) : step.gradient();
  Var factors = later(x, 1);
  for (int64_t distance = 1; distance < extent; distance *= 2) {
    sums = sums + factors * later(sums, distance);
    factors = factors * later(factors, distance);
  }
  return sums * step.builder.add(CumProd{true, op.reverse}, {x, step.inputs[1]});
}

Var softmax_gradient(const Softmax& op, Var y, Var g) {
  if (op.logarithm) return g - unary(UnaryFunction::exp, y) * reduce(Reduction::sum, g, {op.axis});
  return y * (g - reduce(Reduction::sum, g * y, {op.axis}));
}

Gradients normalize_gradients(const Normalize& op, const ForwardStep& step) {
  const Shape shape = step.x().shape();
  const int first = shape.resolve_axis(op.axis);
  const Dims axes = Dims::iota(shape.rank()).slice(first, shape.rank());
  return gradients_by_definition(step, [&](const std::vector<Var>& inputs) {
    Var y = op.centre ? inputs[0] - reduce(Reduction::mean, inputs[0], axes) : inputs[0];
    const Var variance = reduce(Reduction::mean, unary(UnaryFunction::square, y), axes);
    y = y / unary(UnaryFunction::sqrt, variance + op.epsilon);
    if (step.optional_input(1)) y = y * reshape(inputs[1], shape.permuted(axes));
    if (step.optional_input(2)) y = y + reshape(inputs[2], shape.permuted(axes));
    return y;
  });
}

Var top_k_gradient(const TopK& op, const ForwardStep& step) {
  const Var indices =
      (step.outputs.size() == 2 ? step.outputs : step.builder.add(op, step.inputs, 2))[1];
  return step.builder.add(ArgsortBackward{op.axis}, {step.gradient(), indices, step.x()});
}

}  // namespace

std::optional<Gradients> along_axis_rule(const Operator& op, const ForwardStep& step) {
  const Var g = step.gradient();
  if (const auto* reduce = op.as<Reduce>()) return Gradients{reduce_gradient(*reduce, step)};
  if (const auto* softmax = op.as<Softmax>())
    return Gradients{softmax_gradient(*softmax, step.y(), g)};
  if (const auto* normalize = op.as<Normalize>()) return normalize_gradients(*normalize, step);
  if (const auto* top_k = op.as<TopK>()) return Gradients{top_k_gradient(*top_k, step)};
  if (const auto* unsort = op.as<ArgsortBackward>()) {
    return Gradients{step.builder.add(GatherElements{unsort->axis}, {g, step.inputs[1]})};
  }
  if (const auto* product = op.as<CumProd>()) return Gradients{cumprod_gradient(*product, step)};
  if (const auto* sum = op.as<CumSum>()) {
    return Gradients{step.builder.add(CumSum{sum->exclusive, !sum->reverse}, {g, step.inputs[1]})};
  }
  return {};
}

}  // namespace wrenlite::ops

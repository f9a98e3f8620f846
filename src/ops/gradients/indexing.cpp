#include "ops/gradients/rules.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/scatter.h"
#include "ops/shape/concat.h"
#include "ops/shape/range.h"
#include "ops/shape/reshape.h"
#include "ops/shape/view.h"

namespace wrenlite::ops {
namespace {

/// The gradient of gather(x, indices, axis), for an x of this shape.
Var gather_gradient(Var g, Var indices, int axis, const Shape& x) {
  const AxisSplit split = split_axes(x, axis, axis + 1);
  const int64_t count = indices.shape().product();
  const Var rows = transpose(reshape(g, {split.outer, count, split.inner}), {1, 0, 2});
  const Var zeros = broadcast_to(scalar_like(g, 0), {split.length, split.outer, split.inner});
  const Var sums =
      g.builder().add(ScatterND{Combine::add}, {zeros, reshape(indices, {count, 1}), rows});
  return reshape(transpose(sums, {1, 0, 2}), x);
}

/// For an operator that only picks elements of x: picking from their positions shows which.
Var picking_gradient(const Operator& op, const ForwardStep& step) {
  const Shape x = step.x().shape();
  std::vector<Var> inputs = step.inputs;
  inputs[0] = reshape(iota(step.builder, x.product()), x);
  return reshape(gather_gradient(step.gradient(), step.builder.add(op, inputs), 0, {x.product()}),
                 x);
}

Var slice_gradient(const ForwardStep& step) {
  const auto list = [&](size_t index, const Dims& otherwise) {
    const Var given = step.optional_input(index);
    return given ? Dims(given.constant().to_ints()) : otherwise;
  };
  const Dims starts = list(1, {});
  const Dims ends = list(2, {});
  const Dims axes = resolve_axes(list(3, Dims::iota(starts.rank())), step.x().rank());
  const Dims steps = list(4, Dims::filled(starts.rank(), 1));
  Var g = step.gradient();
  for (int i = 0; i < axes.rank(); ++i) {
    Shape whole = g.shape();
    whole[axes[i]] = step.x().shape()[axes[i]];
    const Var picked = slice(iota(step.builder, whole[axes[i]]), 0, starts[i], ends[i], steps[i]);
    g = gather_gradient(g, picked, axes[i], whole);
  }
  return g;
}

Var transpose_gradient(const Transpose& op, Var g) {
  Dims inverse = op.permutation;
  for (int i = 0; i < inverse.rank(); ++i) inverse[resolve_axis(op.permutation[i], g.rank())] = i;
  return transpose(g, inverse);
}

Gradients concat_gradients(const Concat& op, const ForwardStep& step) {
  const int axis = step.y().shape().resolve_axis(op.axis);
  Gradients gradients;
  int64_t end = 0;
  for (const Var part : step.inputs) {
    const int64_t begin = end;
    end += part.shape()[axis];
    gradients.push_back(slice(step.gradient(), axis, begin, end));
  }
  return gradients;
}

Gradients resample_gradients(const Resample& op, const ForwardStep& step) {
  const int axis = step.x().shape().resolve_axis(op.axis);
  Shape table = step.inputs[1].shape();
  table.append(Dims::filled(step.x().rank() - 1 - axis, 1));
  return gradients_by_definition(step, [&](const std::vector<Var>& inputs) {
    const Var terms = gather(inputs[0], inputs[1], axis) * reshape(inputs[2], table);
    return reduce(Reduction::sum, terms, {axis + 1}, false);
  });
}

/// `gather` reads where `scatter` writes.
template <class Scatter>
Gradients scatter_gradients(const Scatter& scatter, const Operator& gather,
                            const ForwardStep& step) {
  require(scatter.combine == Combine::replace || scatter.combine == Combine::add,
          "{} has a gradient only if it replaces or adds", Scatter::name);
  const Var g = step.gradient();
  const Var indices = step.inputs[1];
  const Var of_updates = step.builder.add(gather, {g, indices});
  if (scatter.combine == Combine::add) return {g, {}, of_updates};

  // Of the updates to one place, only the last counts.
  const Shape updates = step.inputs[2].shape();
  const Var numbers = reshape(iota(step.builder, updates.product()), updates);
  const Var none = broadcast_to(scalar_like(numbers, -1), g.shape());
  const Var writers = step.builder.add(scatter, {none, indices, numbers});
  const Var is_kept =
      binary(BinaryFunction::equal, step.builder.add(gather, {writers, indices}), numbers);
  return {only_where(binary(BinaryFunction::equal, writers, none), g),
          {},
          only_where(is_kept, of_updates)};
}

}  // namespace

std::optional<Gradients> indexing_rule(const Operator& op, const ForwardStep& step) {
  const Var g = step.gradient();
  if (op.as<Reshape>() || op.as<Copy>()) return Gradients{reshape(g, step.x().shape())};
  if (op.as<Expand>()) return Gradients{sum_to(g, step.x().shape())};
  if (op.as<Slice>()) return Gradients{slice_gradient(step)};
  if (const auto* transpose = op.as<Transpose>())
    return Gradients{transpose_gradient(*transpose, g)};
  if (const auto* concat = op.as<Concat>()) return concat_gradients(*concat, step);
  if (const auto* gather = op.as<Gather>()) {
    const Shape x = step.x().shape();
    return Gradients{gather_gradient(g, step.inputs[1], x.resolve_axis(gather->axis), x)};
  }
  if (const auto* resample = op.as<Resample>()) return resample_gradients(*resample, step);
  if (op.as<GatherElements>() || op.as<GatherND>()) return Gradients{picking_gradient(op, step)};
  if (const auto* scatter = op.as<ScatterElements>()) {
    return scatter_gradients(*scatter, GatherElements{scatter->axis}, step);
  }
  if (const auto* scatter = op.as<ScatterND>())
    return scatter_gradients(*scatter, GatherND{}, step);
  return {};
}

}  // namespace wrenlite::ops

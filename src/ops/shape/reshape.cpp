#include "ops/shape/reshape.h"

#include <algorithm>
#include <cstdlib>

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// Input axes that a reshape merges, and the output axes that it splits them into.
struct AxisGroup {
  Dims from;
  Dims to;
};

/// Leaves out axes of extent 1. The shapes have the same, non-zero size.
PooledVector<AxisGroup> group_axes(const Shape& from, const Shape& to) {
  PooledVector<AxisGroup> groups;
  groups.reserve(from.rank());
  int64_t from_size = 1;
  int64_t to_size = 1;
  for (int i = 0, o = 0; i < from.rank(); ++i) {
    if (from[i] == 1) continue;
    if (from_size == to_size) groups.emplace_back();
    groups.back().from.push_back(i);
    from_size *= from[i];
    for (; to_size < from_size; to_size *= to[o++]) {
      if (to[o] != 1) groups.back().to.push_back(o);
    }
  }
  return groups;
}

bool can_merge(const Layout& x, const Dims& axes) {
  for (int i = 1; i < axes.rank(); ++i) {
    if (x.strides[axes[i - 1]] != x.strides[axes[i]] * x.shape[axes[i]]) return false;
  }
  return true;
}

/// The order nearest to that of x in which every group can be merged. Through it, a channel shuffle
/// stays channels-last.
AxisOrder mergeable_order(const Layout& x, PooledVector<AxisGroup> groups) {
  const auto finest_stride = [&](const AxisGroup& group) {
    int64_t finest = INT64_MAX;
    for (const int64_t axis : group.from) {
      // An axis that is only repeated says nothing about the order in memory. Nor does a short one
      // that the merged axis does not end with, as in SpaceToDepth.
      constexpr int64_t kShort = 4;
      if (x.strides[axis] != 0 && (x.shape[axis] > kShort || axis == group.from.back()))
        finest = std::min(finest, std::abs(x.strides[axis]));
    }
    return finest;
  };
  AxisOrder order;
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    if (x.shape[axis] == 1) order.push_back(axis);
  }
  while (!groups.empty()) {
    const auto outermost = std::max_element(groups.begin(), groups.end(), [&](auto& a, auto& b) {
      return finest_stride(a) < finest_stride(b);
    });
    order.append(outermost->from);
    groups.erase(outermost);
  }
  return order;
}

}  // namespace

void Reshape::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  const Shape requested = context.dims(1);
  Shape shape = requested;
  int open_axis = -1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 0 && zero_copies) shape[axis] = x.shape[x.shape.resolve_axis(axis)];
    if (shape[axis] == -1 && open_axis < 0) shape[open_axis = axis] = 1;
  }
  if (open_axis >= 0 && shape.product() > 0) shape[open_axis] = x.shape.product() / shape.product();
  require(shape.product() == x.shape.product(), "cannot reshape {} to {}", x.shape, requested);
  context.set_output(0, {x.dtype, shape});
}

void Reshape::layout(LayoutContext& context) const {
  const Layout& y = context.output(0);
  Layout x = context.accept_any(0);
  if (y.shape.contains(0)) return context.make_view(0, y.strides);

  const PooledVector<AxisGroup> groups = group_axes(x.shape, y.shape);
  if (!std::all_of(groups.begin(), groups.end(), [&](auto& g) { return can_merge(x, g.from); })) {
    x = context.accept(0, LayoutRule::dense(mergeable_order(x, groups)));
  }
  Strides strides = y.strides;
  for (const AxisGroup& group : groups) {
    int64_t stride = x.strides[group.from.back()];
    for (int i = group.to.rank() - 1; i >= 0; stride *= y.shape[group.to[i--]]) {
      strides[group.to[i]] = stride;
    }
  }
  context.make_view(0, strides);
}

std::vector<Var> Squeeze::expand(const ExpandContext& context) const {
  const Shape from = context.input(0).shape();
  const Dims axes = context.has_input(1) ? resolve_axes(context.dims(1), from.rank()) : Dims();
  Shape to;
  for (int axis = 0; axis < from.rank(); ++axis) {
    const bool goes = context.has_input(1) ? axes.contains(axis) : from[axis] == 1;
    require(!goes || from[axis] == 1, "cannot squeeze axis {} of {}", axis, from);
    if (!goes) to.push_back(from[axis]);
  }
  return {reshape(context.input(0), to)};
}

std::vector<Var> Unsqueeze::expand(const ExpandContext& context) const {
  Shape shape = context.input(0).shape();
  const int rank = shape.rank() + context.dims(1).rank();
  const Dims axes = resolve_axes(context.dims(1), rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (axes.contains(axis)) shape.insert(axis, 1);
  }
  return {reshape(context.input(0), shape)};
}

std::vector<Var> Flatten::expand(const ExpandContext& context) const {
  const Shape shape = context.input(0).shape();
  const int first = axis == shape.rank() ? shape.rank() : shape.resolve_axis(axis);
  const AxisSplit split = split_axes(shape, first, first);
  return {reshape(context.input(0), {split.outer, split.inner})};
}

std::vector<Var> ShapeOf::expand(const ExpandContext& context) const {
  return {ints(context.builder(), context.input(0).shape())};
}

}  // namespace wrenlite::ops

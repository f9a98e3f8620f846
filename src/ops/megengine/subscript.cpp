#include "ops/megengine/subscript.h"

#include <array>

#include "ops/indexing/scatter.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"
#include "ops/shape/view.h"

namespace wrenlite::ops {
namespace {

/// For each axis, its indices if it has any.
using AxisIndices = std::array<Var, kMaxRank>;

Var take_scalars(Var x, const AxisIndices& indices) {
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (indices[axis]) x = gather(x, reshape(indices[axis], {}), axis);
  }
  return x;
}

/// Merges the indexed axes into one, for one Gather.
Var take_vectors(Var x, const AxisIndices& indices) {
  Dims indexed;
  Dims order;
  for (int axis = 0; axis < x.rank(); ++axis) (indices[axis] ? indexed : order).push_back(axis);
  if (indexed.rank() == 0) return x;
  if (indexed.rank() == 1) return gather(x, indices[indexed[0]], indexed[0]);

  const bool are_adjacent = indexed.back() - indexed[0] == indexed.rank() - 1;
  const int place = are_adjacent ? static_cast<int>(indexed[0]) : 0;
  Shape merged = x.shape().permuted(order);
  merged.insert(place, x.shape().permuted(indexed).product());
  Var flat;
  for (int i = 0; i < indexed.rank(); ++i) {
    order.insert(place + i, indexed[i]);
    const int64_t extent = x.shape()[indexed[i]];
    // Looking the indices up in a table checks them, and counts the negative ones from the end.
    const Var position = gather(iota(x.builder(), extent), indices[indexed[i]], 0);
    flat = flat ? flat * static_cast<double>(extent) + position : position;
  }
  return gather(reshape(transpose(x, order), merged), flat, place);
}

}  // namespace

std::vector<Var> Subscript::expand(const ExpandContext& context) const {
  Var x = context.input(0);
  AxisIndices indices;
  Dims axes;
  size_t next_input = 1;
  const auto bound = [&](bool is_given) -> std::optional<int64_t> {
    if (!is_given) return std::nullopt;
    return context.value(next_input++).to_int();
  };
  for (const AxisSubscript& item : items) {
    const int axis = x.shape().resolve_axis(item.axis);
    require(!axes.contains(axis), "axis {} is subscripted twice", axis);
    axes.push_back(axis);
    const std::optional<int64_t> begin = bound(item.has_begin);
    const std::optional<int64_t> end = bound(item.has_end);
    const int64_t step = bound(item.has_step).value_or(1);
    if (item.has_indices) {
      indices[axis] = context.input(next_input++);
    } else if (step < 0 && begin.value_or(-1) < -x.shape()[axis]) {
      x = slice(x, axis, 0, 0);  // Slice would start at the first element instead.
    } else {
      x = slice(x, axis, begin.value_or(step > 0 ? 0 : -1),
                end.value_or(step > 0 ? INT64_MAX : -INT64_MAX), step);
    }
  }
  require(next_input == context.input_count(), "it takes {} inputs, not {}", next_input,
          context.input_count());
  return {scalar_indices ? take_scalars(x, indices) : take_vectors(x, indices)};
}

/// Applies the subscript to a tensor of flat indices, and scatters the values to the result.
std::vector<Var> SubscriptUpdate::expand(const ExpandContext& context) const {
  Builder& builder = context.builder();
  const Shape shape = context.input(0).shape();
  std::vector<Var> inputs = context.inputs(2);
  inputs.insert(inputs.begin(), reshape(iota(builder, shape.product()), shape));
  const Var targets = builder.add(subscript, inputs);
  const auto flat = [](Var tensor) { return reshape(tensor, {-1}); };
  const Var values = builder.add(Expand{}, {context.input(1), shape_of(targets)});
  const ScatterElements scatter{0, add ? Combine::add : Combine::replace};
  return {
      reshape(builder.add(scatter, {flat(context.input(0)), flat(targets), flat(values)}), shape)};
}

}  // namespace wrenlite::ops

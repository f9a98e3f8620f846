#include "ops/reduction/cumprod.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> CumProd::expand(const ExpandContext& context) const {
  Var y = context.input(0);
  const int axis = y.shape().resolve_axis(context.value(1).to_int());
  const int64_t extent = y.shape()[axis];
  const Var ones = broadcast_to(scalar_like(y, 1), y.shape());
  const auto shifted = [&](Var x, int64_t distance) {
    const Var filler = slice(ones, axis, 0, distance);
    return reverse ? concat({slice(x, axis, distance, extent), filler}, axis)
                   : concat({filler, slice(x, axis, 0, -distance)}, axis);
  };
  if (exclusive) y = shifted(y, 1);
  // Each round doubles the number of factors in every element.
  for (int64_t distance = 1; distance < extent; distance *= 2) y = y * shifted(y, distance);
  return {y};
}

}  // namespace wrenlite::ops

#include "ops/reduction/reduce_to_shape.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> ReduceToShape::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const Shape target = context.dims(1);
  require(broadcast(x.shape(), target) == x.shape(), "cannot reduce {} to {}", x.shape(), target);
  const int dropped = x.rank() - target.rank();
  Dims axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis < dropped || target[axis - dropped] != x.shape()[axis]) axes.push_back(axis);
  }
  const Var y = axes.rank() == 0 ? x : reduce(reduction, x, axes);
  return {dropped == 0 ? y : reshape(y, target)};
}

}  // namespace wrenlite::ops

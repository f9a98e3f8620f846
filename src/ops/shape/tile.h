#pragma once

#include "ops/operator_kit.h"

namespace wrenlite::ops {

/// Inputs: x, how often to repeat it along each axis.
struct Tile {
  static constexpr std::string_view name = "Tile";

  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const {
    Var y = context.input(0);
    const Dims repeats = context.dims(1);
    require(repeats.rank() == y.rank(), "the repeats {} do not suit the input {}", repeats,
            y.shape());
    for (int axis = y.rank() - 1; axis >= 0; --axis) {
      if (repeats[axis] == 1) continue;
      Shape copies = y.shape();
      Shape merged = y.shape();
      copies.insert(axis, repeats[axis]);
      merged[axis] = checked_mul(merged[axis], repeats[axis]);
      y = reshape(broadcast_to(unsqueeze(y, {axis}), copies), merged);
    }
    return {y};
  }
};

}  // namespace wrenlite::ops

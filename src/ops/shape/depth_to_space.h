#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x {N, C, H, W}. Spreads channels over squares of block x block pixels, or the reverse.
struct DepthToSpace {
  static constexpr std::string_view name = "DepthToSpace";
  int64_t block = 1;
  /// Whether the channels that make up one square are neighbours, as in PyTorch's PixelShuffle.
  bool squares_are_adjacent = false;
  bool reverse = false;

  bool operator==(const DepthToSpace&) const = default;
  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/operator.h"
#include "ops/layers/window.h"

namespace wrenlite::ops {

/// A 2-D convolution each of whose taps is moved, at each position, by an offset of its own.
/// Inputs: x, weights, offsets {N, offset_groups * taps * 2, out height, out width} with the
/// vertical one first, optional bias, optional factors {N, offset_groups * taps, the same}.
struct DeformConv {
  static constexpr std::string_view name = "DeformConv";
  enum Input : size_t { kX, kWeights, kOffsets, kBias, kFactors };
  WindowSpec window;
  int64_t groups = 1;
  int64_t offset_groups = 1;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

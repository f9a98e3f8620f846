#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// FlowNet's cost volume. Inputs: a and b, both {N, C, H, W} and padded with zeros. Each channel of
/// the result is one displacement of b, row by row, and holds the mean over a window and all
/// channels of a * b or |a - b|.
struct Correlation {
  static constexpr std::string_view name = "Correlation";
  /// The window reaches this far to each side.
  int64_t radius = 0;
  int64_t max_displacement = 1;
  int64_t stride = 1;
  int64_t displacement_stride = 1;
  int64_t pad = 0;
  bool multiply = true;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/operator.h"
#include "ops/layers/window.h"

/// Convolution with weights of its own at each output position. The filter is
/// {OH, OW, C, FH, FW, O}, or {groups, OH, OW, C / groups, FH, FW, O / groups}.
namespace wrenlite::ops {

/// Inputs: x {N, C, H, W}, the filter.
struct Local {
  static constexpr std::string_view name = "Local";
  WindowSpec window;
  /// Whether the filter is turned round, as in a true convolution.
  bool flip = false;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: the filter, the gradient of the result, x (for its shape). Gives the gradient of x.
struct LocalBackwardData {
  static constexpr std::string_view name = "LocalBackwardData";
  Local forward;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x, the gradient of the result, the filter (for its shape). Gives the filter's gradient.
struct LocalBackwardFilter {
  static constexpr std::string_view name = "LocalBackwardFilter";
  Local forward;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

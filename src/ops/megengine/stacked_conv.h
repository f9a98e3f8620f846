#pragma once

#include "graph/operator.h"
#include "ops/layers/window.h"

/// Convolutions whose weights are {groups, O / groups, C / groups, kernel...}, so that the number
/// of groups need not be known before the weights' shape is.
namespace wrenlite::ops {

/// Inputs: x, weights.
struct StackedConv {
  static constexpr std::string_view name = "StackedConv";
  WindowSpec window;

  static FloatRoles float_roles() { return {Flow::multiplies, FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// The gradient of StackedConv's input. Inputs: the gradient of its result, its weights, and
/// optionally a tensor that lends the input's shape, which is otherwise the smallest possible.
struct StackedConvBackwardData {
  static constexpr std::string_view name = "StackedConvBackwardData";
  WindowSpec window;

  static FloatRoles float_roles() { return {Flow::multiplies, 0b11}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// The gradient of StackedConv's weights. Inputs: x, the gradient of the result, and a tensor that
/// lends the weights' shape.
struct StackedConvBackwardFilter {
  static constexpr std::string_view name = "StackedConvBackwardFilter";
  WindowSpec window;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// A DeformConv, with as many groups of offsets as there are. Inputs: x, weights, offsets, factors.
struct StackedDeformConv {
  static constexpr std::string_view name = "StackedDeformConv";
  WindowSpec window;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

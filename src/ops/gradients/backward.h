#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// One node's step of back-propagation; see backpropagate.h. Once the types are known, it becomes
/// the rule of a core operator (ops/gradients), or the steps of all that a composite one expands
/// to.
///
/// Inputs: those of `forward`, its outputs, and their gradients, any of which may be absent.
/// Gives the gradients of the `wanted` inputs.
struct Backward {
  static constexpr std::string_view name = "Backward";
  /// One node, whose inputs and outputs are the graph's.
  Subgraph forward;
  /// One per input of `forward`.
  std::vector<bool> wanted;

  std::vector<Var> expand(const ExpandContext& context) const;
  void for_each_subgraph(FunctionRef<void(Subgraph&)> visit) { visit(forward); }
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/infer_context.h"

namespace wrenlite::ops {

/// Inputs: a condition with one element, then the inputs of the branches, which both take all.
/// The branch that is taken becomes part of the plan, so If costs nothing at run time.
struct If {
  static constexpr std::string_view name = "If";
  static constexpr bool is_branch = true;
  Subgraph then_branch;
  Subgraph else_branch;

  std::vector<Var> expand(const ExpandContext& context) const {
    const Subgraph& taken = context.value(0).to_int() != 0 ? then_branch : else_branch;
    return context.builder().inline_graph(*taken, context.inputs(1));
  }

  void for_each_subgraph(FunctionRef<void(Subgraph&)> visit) {
    visit(then_branch);
    visit(else_branch);
  }
};

}  // namespace wrenlite::ops

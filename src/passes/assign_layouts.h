#pragma once

#include "graph/bind_context.h"
#include "graph/graph.h"

namespace wrenlite::passes {

/// Where the elements of a value lie.
struct ValuePlace {
  /// The value that owns the memory: this one, unless it is a view or a part of a concatenation.
  ValueId owner = kNoValue;
  int64_t offset = 0;  ///< in elements
  /// Empty for a dynamic output.
  std::optional<Layout> layout;
};

struct LayoutPlan {
  /// One per value.
  std::vector<ValuePlace> placements;
  /// One per node: the inputs that output 0 could be written over.
  std::vector<std::vector<size_t>> overwritable_inputs;

  NodeOperands operands(const Graph& graph, const Node& node) const;
};

/// Gives every value of a specialised graph its strides. Views lose their nodes, and Copy nodes are
/// added where an operator cannot take what it is given. Afterwards each output of the graph is
/// row-major, and is the whole of an owner that a node writes and no other output shares.
LayoutPlan assign_layouts(Graph& graph);

}  // namespace wrenlite::passes

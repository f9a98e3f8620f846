#pragma once

#include "passes/layout_plan.h"

namespace wrenlite::passes {

/// Gives every value of a specialised graph its strides. Views lose their nodes, and Copy nodes are
/// added where an operator cannot take what it is given. Afterwards each output of the graph is
/// row-major, and is the whole of an owner that a node writes and no other output shares. The
/// exception is a state that is updated in place.
LayoutPlan assign_layouts(Graph& graph);

/// Brings the layouts up to date after the values marked in `changed` have got other extents or
/// elements, and also marks those whose strides follow. It returns false, and leaves the plan
/// unusable, if they need other copies or views than before.
bool refit_layouts(const Graph& graph, LayoutPlan& plan, std::span<char> changed);

}  // namespace wrenlite::passes

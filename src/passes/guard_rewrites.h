#pragma once

#include "graph/shape_program.h"

namespace wrenlite::passes {

/// Gives `program` the guards under which `after`, which optimize_plan() made of `before`, computes
/// the same. Returns false if that cannot be told, because a value has no origin.
///
/// A pass may rely on these for the nodes that it replaces or changes, and must state anything else
/// with Graph::rely_on_extent() and the like:
/// - which extents of their operands are 0, which are 1, and which are more;
/// - that equal extents of one node's operands, counted from the last axis, stay equal, unless it
///   is a view that changes the shape;
/// - the elements of the constants that it absorbs, except for the shapes of Reshape and Expand.
bool guard_rewrites(const Graph& before, const Graph& after, ShapeProgram& program);

}  // namespace wrenlite::passes

#pragma once

#include "graph/graph.h"

namespace wrenlite::passes {

/// Takes the work that does not depend on its first `varying` inputs out of a loop's body. Returns
/// the graph that does it: it takes the body's other inputs, and its outputs are added to those.
Graph hoist_invariants(Graph& body, size_t varying);

}  // namespace wrenlite::passes

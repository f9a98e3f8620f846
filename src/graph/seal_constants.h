#pragma once

#include "graph/graph.h"

namespace wrenlite {

/// Lets plans release the originals of the weights that they pack, in subgraphs too. No pointer to
/// the elements of a constant may be held anywhere.
void seal_constants(const Graph& graph);

}  // namespace wrenlite

#pragma once

#include <vector>

#include "graph/graph.h"

namespace wrenlite::quantize {

/// The values to compare with the float model's. These are the outputs, except for those that
/// ArgMax, TopK or NMS select after the last layer. The least error reorders those, so what they
/// are selected from takes their place.
std::vector<Port> judged_values(const Graph& graph);

}  // namespace wrenlite::quantize

#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::passes {

/// Returns `graph` with one more input, "gradient of <output>", which has that output's type, and
/// one more output, "gradient of <name>", for each of `values`: the names of float inputs, weights
/// or intermediate values. It suits the same input shapes as `graph`, and runs and saves like any
/// other. An operator on the way that has no gradient is refused by name when it is planned.
Graph differentiate(const Graph& graph, const std::string& output,
                    const std::vector<std::string>& values);

}  // namespace wrenlite::passes

#pragma once

#include "lite/load_and_run/quantize/placement.h"
#include "lite/load_and_run/quantize/samples.h"
#include "runtime/options.h"

namespace wrenlite::tool {

/// A float graph with the same results. Where a few features of a matrix product's input dwarf the
/// rest, as in transformers, they are scaled down, and their weights up.
Graph tame_outliers(const Graph& graph, const Placement& placement, const Samples& samples,
                    const SessionOptions& options);

}  // namespace wrenlite::tool

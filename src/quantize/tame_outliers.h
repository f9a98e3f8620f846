#pragma once

#include "quantize/placement.h"
#include "quantize/samples.h"
#include "runtime/options.h"

namespace wrenlite::quantize {

/// A float graph with the same results. Where a few features of a matrix product's input dwarf the
/// rest, as in transformers, they are scaled down, and their weights up (SmoothQuant).
Graph tame_outliers(const Graph& graph, const Placement& placement, const Samples& samples,
                    const SessionOptions& options);

}  // namespace wrenlite::quantize

#pragma once

#include <functional>

#include "graph/graph.h"
#include "quantize/samples.h"
#include "runtime/options.h"

namespace wrenlite::quantize {

/// Is shown float32 values of one shape, as the frame's inputs, in one dense layout.
using Look = std::function<void(const Layout& layout, const dnn::Frame& frame)>;

/// Appends a node that shows one or two values to `look` in each run, and makes it an output.
/// Unlike the values as outputs, that keeps none of them in memory.
void add_probe(Graph& graph, Look look, std::vector<ValueId> values);

/// Optimises the graph and runs it on each sample, unless it has no outputs.
void run_probes(Graph graph, const Samples& samples, std::string_view stage,
                const SessionOptions& options);

}  // namespace wrenlite::quantize

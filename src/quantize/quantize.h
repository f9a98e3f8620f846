// Post-training quantisation to int8. docs/quantization.md describes the method.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "quantize/report.h"
#include "quantize/samples.h"
#include "runtime/options.h"

namespace wrenlite::quantize {

inline constexpr double kDefaultMaxError = 0.1;

struct QuantizeOptions {
  /// Names of layers, or shell patterns. It is an Error if one matches no layer.
  std::vector<std::string> keep_float;
  /// The limit on each PartReport::error_of_spread.
  double max_error = kDefaultMaxError;
  /// How to run the graph on the samples.
  SessionOptions running;
};

struct Quantized {
  /// With the original's inputs and outputs. Save it as it is: passes::optimize_model(), which it
  /// needs before it runs, makes floats of some of its weights.
  Graph graph;
  Report report;
};

/// Quantises an imported graph, but for the layers that the outputs cannot bear in int8. An Error
/// if the outputs stay within the limit only when little is quantised.
Quantized quantize_graph(Graph original, const Samples& samples, const QuantizeOptions& options);

}  // namespace wrenlite::quantize

#include "quantize/quantize.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "passes/passes.h"
#include "quantize/search.h"
#include "quantize/tame_outliers.h"
#include "runtime/session.h"

namespace wrenlite::quantize {
namespace {

constexpr int kMinTimedRuns = 3;
constexpr int kMaxTimedRuns = 50;
constexpr double kTimingSeconds = 1;

/// Folds batch normalisations into the weights, and gives every node a name for keep_float.
void prepare(Graph& graph) {
  passes::optimize_model(graph);
  for (size_t index = 0; Node & node : graph.nodes) {
    if (node.name.empty()) node.name = fmt::format("{}_{}", node.op.name(), index);
    ++index;
  }
}

Placement place_some_layers(const Graph& graph, const Exemptions& exemptions) {
  Placement placement = place_quantization(graph, find_layers(graph), exemptions);
  require(!placement.layers.empty(),
          "nothing to quantise: outside loops and branches, no convolution, matrix product or "
          "embedding with float weights and finite inputs is left");
  return placement;
}

std::set<size_t> layers_without_scales(const Graph& graph, const Placement& placement,
                                       const ActivationScales& scales) {
  std::set<size_t> found;
  for (const auto& [index, layer] : placement.layers) {
    if (!layer.is_embedding() && !scales.contains(graph.nodes[index].inputs[0]))
      found.insert(index);
  }
  return found;
}

/// Times both in turns.
void measure_speed(const Graph& original, Graph quantized, const Samples& samples,
                   const SessionOptions& running, Report& report) {
  passes::optimize_model(quantized);
  Session before(std::make_shared<const Graph>(original), running);
  Session after(std::make_shared<const Graph>(std::move(quantized)), running);
  report.float_seconds = report.quantized_seconds = HUGE_VAL;
  samples.visit(0, [&](int64_t, const std::vector<Tensor>& inputs) {
    double spent = 0;
    const auto time = [&](Session& session, double& fastest) {
      const auto start = std::chrono::steady_clock::now();
      session.run(inputs);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      fastest = std::min(fastest, taken.count());
      spent += taken.count();
    };
    // Run 0 plans, so its time says nothing of how many runs there is time for.
    for (int run = 0; run <= kMinTimedRuns || (run <= kMaxTimedRuns && spent < kTimingSeconds);
         ++run) {
      if (run == 1) spent = 0;
      time(before, report.float_seconds);
      time(after, report.quantized_seconds);
    }
  });
}

}  // namespace

Quantized quantize_graph(Graph original, const Samples& samples, const QuantizeOptions& options) {
  require(samples.count > 0, "there are no samples");
  require(options.max_error > 0, "the largest error allowed must be above 0");
  const SessionOptions& running = options.running;
  prepare(original);
  const Exemptions named{layers_named(original, options.keep_float)};
  const Graph graph = tame_outliers(original, place_some_layers(original, named), samples, running);

  // The nodes have new indices now.
  Exemptions fixed{layers_named(graph, options.keep_float)};
  Placement placement = place_some_layers(graph, fixed);
  Calibration calibration{find_scales(graph, placement, samples, running)};
  const std::set<size_t> unscaled = layers_without_scales(graph, placement, calibration.scales);
  fixed.layers.insert(unscaled.begin(), unscaled.end());
  placement = place_some_layers(graph, fixed);
  calibration.in_int8 = measure_layers(graph, placement, calibration.scales, samples, running);

  Choice choice = choose_placement(graph, fixed, calibration, samples, options);
  Quantized result{write_quantized(graph, choice.placement, calibration)};
  Report& report = result.report;
  report.outputs = std::move(choice.outputs);
  for (const auto& [index, unused] : find_layers(graph)) {
    LayerReport layer{graph.nodes[index].name, LayerForm::float32};
    if (const auto found = choice.placement.layers.find(index);
        found != choice.placement.layers.end()) {
      layer.form = found->second.computes_in_float ? LayerForm::int8_weights : LayerForm::int8;
    }
    layer.lacks_range = unscaled.contains(index);
    if (!fixed.layers.contains(index)) {
      layer.is_sensitive = layer.form != LayerForm::int8;
      layer.error = calibration.in_int8.at(index).relative;
    }
    report.layers.push_back(std::move(layer));
  }
  for (const Value& value : original.values) {
    if (value.constant) report.float_bytes += value.constant.type().bytes();
  }
  measure_speed(original, result.graph, samples, running, report);
  return result;
}

}  // namespace wrenlite::quantize

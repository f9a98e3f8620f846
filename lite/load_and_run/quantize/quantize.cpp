#include "lite/load_and_run/quantize/quantize.h"

#include <algorithm>

#include "dnn/cpu/isa.h"
#include "formats/import.h"
#include "formats/wren/save.h"
#include "lite/load_and_run/open_network.h"
#include "lite/load_and_run/quantize/calibrate.h"
#include "lite/load_and_run/quantize/compare.h"
#include "lite/load_and_run/quantize/tame_outliers.h"
#include "lite/load_and_run/text.h"
#include "lite/src/log.h"
#include "passes/passes.h"

namespace wrenlite::tool {
namespace {

namespace fs = std::filesystem;
using LayerErrors = std::map<size_t, LayerError>;

constexpr size_t kLayersShown = 5;

/// Before the slow part.
void check_target(const Options& options, const QuantizeRequest& request) {
  const fs::path target = fs::absolute(request.target);
  std::error_code missing;
  require(!fs::equivalent(target, options.model, missing), "--quantize would overwrite the model");
  require(fs::is_directory(target.parent_path()), "--quantize: there is no folder '{}'",
          target.parent_path().string());
}

/// After the passes of loading, so that batch normalisations are in the weights. Every node has a
/// name that --keep_float can give.
Graph load_original(const Options& options) {
  Graph graph = import_graph(options);
  passes::optimize_model(graph);
  for (size_t index = 0; Node & node : graph.nodes) {
    if (node.name.empty()) node.name = fmt::format("{}_{}", node.op.name(), index);
    ++index;
  }
  return graph;
}

void require_layers(const Placement& placement) {
  require(!placement.layers.empty(),
          "nothing to quantise: outside loops and branches, no convolution, matrix product or "
          "embedding with float weights is left");
}

void drop_layers_without_scales(const Graph& graph, const ActivationScales& scales,
                                Placement& placement) {
  placement.kept_layers += std::erase_if(placement.layers, [&](const auto& entry) {
    const Node& node = graph.nodes[entry.first];
    if (entry.second.is_embedding() || scales.contains(node.inputs[0])) return false;
    log(WARN, "'{}' stays in float: its input was empty, or held NaN or an infinity",
        printable(node.name));
    return true;
  });
}

Graph write_quantized(const Graph& graph, const Placement& placement,
                      const ActivationScales& scales, const LayerErrors& errors) {
  QdqWriter writer(graph, scales);
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    Node node = graph.nodes[index];
    if (const auto layer = placement.layers.find(index); layer != placement.layers.end())
      node = writer.quantized(node, layer->second, errors.at(index).bias_correction);
    for (ValueId& input : node.inputs) {
      if (placement.byte_reads.contains({index, input})) input = writer.rounded(input, node.name);
    }
    writer.graph().nodes.push_back(std::move(node));
  }
  writer.graph().remove_dead_code();
  return std::move(writer.graph());
}

/// The original's file can be smaller than its weights: it may hold float16, or name other files.
void print_sizes(const Graph& original, const Options& options, const QuantizeRequest& request) {
  double weights = 0;
  for (const Value& value : original.values) {
    if (value.constant) weights += static_cast<double>(value.constant.type().bytes());
  }
  const double before = std::max(static_cast<double>(fs::file_size(options.model)), weights);
  const auto after = static_cast<double>(fs::file_size(request.target));
  fmt::print("size: {} in float32 -> {} ({:.0f}%)\n", with_prefix(before, "B"),
             with_prefix(after, "B"), 100 * after / before);
}

void print_worst_layers(const Graph& graph, const LayerErrors& errors) {
  std::vector<std::pair<double, size_t>> ranking;
  for (const auto& [index, error] : errors) ranking.emplace_back(-error.relative, index);
  std::sort(ranking.begin(), ranking.end());
  ranking.resize(std::min(ranking.size(), kLayersShown));
  fmt::print("layers that lose most (--keep_float leaves them in float):\n");
  for (const auto& [loss, index] : ranking)
    fmt::print("  {:6.2f}%  {}\n", -100 * loss, printable(graph.nodes[index].name));
}

}  // namespace

void quantize_model(const Options& options, const QuantizeRequest& request) {
  check_target(options, request);
  const auto original = std::make_shared<const Graph>(load_original(options));
  Placement placement = place_quantization(*original, request.float_layers);
  require_layers(placement);
  const Samples samples(request.samples, original->inputs, options.picture);
  const SessionOptions running{.kernels = &dnn::cpu_kernels(),
                               .pool = std::make_shared<dnn::ThreadPool>(options.threads)};

  const Graph graph = tame_outliers(*original, placement, samples, running);
  placement = place_quantization(graph, request.float_layers);
  const ActivationScales scales = find_scales(graph, placement, samples, running);
  drop_layers_without_scales(graph, scales, placement);
  require_layers(placement);
  const LayerErrors errors = measure_layers(graph, placement, scales, samples, running);
  formats::wren::save(write_quantized(graph, placement, scales, errors), request.target);

  // What is measured is the file, as users will load it.
  Graph saved = formats::load_model(request.target);
  passes::optimize_model(saved);
  Session before(original, running);
  Session after(std::make_shared<const Graph>(std::move(saved)), running);
  const int64_t layers = std::ssize(placement.layers);
  fmt::print("wrote {}: {} of {} in int8, calibrated on {}\n", request.target, layers,
             counted(layers + placement.kept_layers, "layer"), counted(samples.count(), "sample"));
  print_sizes(*original, options, request);
  print_speed_up(before, after, samples);
  print_output_errors(before, after, samples);
  print_worst_layers(graph, errors);
}

}  // namespace wrenlite::tool

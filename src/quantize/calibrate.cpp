#include "quantize/calibrate.h"

#include <cmath>
#include <utility>

#include "ops/layers/matmul.h"
#include "quantize/probe.h"

namespace wrenlite::quantize {
namespace {

/// Sums over the differences between a layer's exact and quantised results.
class Differences {
 public:
  void add(const AxisSplit& split, const float* exact, const float* quantized) {
    channels_.resize(split.length);
    count_ += static_cast<double>(split.outer * split.inner);
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      for (Channel& channel : channels_) {
        for (int64_t i = 0; i < split.inner; ++i, ++exact, ++quantized) {
          const double difference = double{*exact} - *quantized;
          channel.sum += difference;
          channel.squares += difference * difference;
          channel.exact_squares += double{*exact} * *exact;
        }
      }
    }
  }

  double elements() const { return count_ * static_cast<double>(channels_.size()); }

  LayerError summary(bool has_bias) const {
    LayerError error;
    double noise = 0;
    double signal = 0;
    for (const Channel& channel : channels_) {
      double correction = 0;
      if (has_bias && count_ > 1) {
        const double mean = channel.sum / count_;
        const double uncertainty = (channel.squares / count_ - mean * mean) / (count_ - 1);
        if (mean * mean > std::fabs(uncertainty)) correction = mean - uncertainty / mean;
        error.bias_correction.push_back(correction);
      }
      noise += channel.squares - correction * (2 * channel.sum - correction * count_);
      signal += channel.exact_squares;
    }
    if (noise > 0 && signal > 0) error.relative = std::sqrt(noise / signal);
    return error;
  }

 private:
  struct Channel {
    double sum = 0;
    double squares = 0;
    double exact_squares = 0;
  };

  std::vector<Channel> channels_;
  double count_ = 0;
};

}  // namespace

ActivationScales find_scales(const Graph& graph, const Placement& placement, const Samples& samples,
                             const SessionOptions& options) {
  std::map<ValueId, Histogram> histograms;
  Graph probed = graph;
  probed.outputs.clear();
  const auto watch = [&](ValueId value) {
    if (!placement.activations.contains(value)) return;
    const auto look = [&histogram = histograms[value]](const Layout& x, const dnn::Frame& frame) {
      histogram.add({frame.in<float>(0), static_cast<size_t>(x.shape.product())});
    };
    add_probe(probed, look, {value});
  };
  probed.nodes.clear();
  for (const Port& input : graph.inputs) watch(input.value);
  for (const Node& node : graph.nodes) {
    probed.nodes.push_back(node);
    for (const ValueId output : node.outputs) watch(output);
  }
  run_probes(std::move(probed), samples, "calibrating", options);

  // A transformer's rare large values are no noise: clipping one by a fifth can cost the output as
  // much.
  std::set<ValueId> unclipped;
  for (const auto& [index, layer] : placement.layers) {
    if (graph.nodes[index].op.as<ops::MatMul>()) unclipped.insert(graph.nodes[index].inputs[0]);
  }
  ActivationScales scales;
  for (const auto& [value, histogram] : histograms) {
    if (const std::optional<ByteScale> scale = histogram.best_scale(!unclipped.contains(value)))
      scales[value] = {*scale, static_cast<double>(histogram.count()) / samples.count};
  }
  return scales;
}

std::map<size_t, LayerError> measure_layers(const Graph& graph, const Placement& placement,
                                            const ActivationScales& scales, const Samples& samples,
                                            const SessionOptions& options) {
  std::map<size_t, Differences> differences;
  QdqWriter writer(graph, scales);
  Graph& probed = writer.graph();
  probed.outputs.clear();
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    probed.nodes.push_back(node);
    const auto layer = placement.layers.find(index);
    if (layer == placement.layers.end()) continue;
    Node twin = writer.quantized(node, layer->second);
    twin.outputs = {probed.add_value({})};
    probed.nodes.push_back(twin);
    const auto look = [&sums = differences[index], axis = layer->second.channel_axis](
                          const Layout& y, const dnn::Frame& frame) {
      sums.add(y.split_in_memory(y.shape.resolve_axis(axis)), frame.in<float>(0),
               frame.in<float>(1));
    };
    add_probe(probed, look, {node.outputs[0], twin.outputs[0]});
  }
  run_probes(std::move(probed), samples, "correcting biases", options);

  std::map<size_t, LayerError> errors;
  for (const auto& [index, sums] : differences) {
    const Layer& layer = placement.layers.at(index);
    const Shape weights = graph.constant(graph.nodes[index].inputs[layer.weights]).shape();
    const int64_t depth = layer.is_embedding() ? 0 : weights.product() / weights[layer.scaled_axis];
    errors[index] = sums.summary(!layer.is_embedding());
    errors[index].work = sums.elements() / samples.count * (depth + kWorkPerElement);
  }
  return errors;
}

Graph write_quantized(const Graph& graph, const Placement& placement,
                      const Calibration& calibration) {
  QdqWriter writer(graph, calibration.scales);
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    Node node = graph.nodes[index];
    if (const auto found = placement.layers.find(index); found != placement.layers.end()) {
      const Layer& layer = found->second;
      node = writer.quantized(node, layer, calibration.error_of(index, layer).bias_correction);
    }
    for (ValueId& input : node.inputs) {
      if (placement.byte_reads.contains({index, input})) input = writer.rounded(input, node.name);
    }
    writer.graph().nodes.push_back(std::move(node));
  }
  writer.graph().remove_dead_code();
  return std::move(writer.graph());
}

}  // namespace wrenlite::quantize

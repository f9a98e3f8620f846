// Every layer reads bytes. Between convolutions so do residual sums, gates and average pools, which
// would otherwise bring the large tensors back to floats. Nothing is rounded before an activation,
// a max pool, a concatenation or a reshape: the planner moves the next rounding up to them. The
// residual stream of a transformer, and whatever leads only to outputs, stays float.

#include "quantize/placement.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/layers/conv.h"
#include "ops/layers/matmul.h"
#include "ops/layers/pool.h"
#include "ops/shape/concat.h"
#include "quantize/pattern.h"

namespace wrenlite::quantize {
namespace {

// Smaller tables save little, and are more likely to hold numbers that must stay exact.
constexpr int64_t kMinEmbeddingSize = 1 << 16;

bool are_weights(const Tensor& tensor) {
  if (!tensor || tensor.dtype() != DType::f32 || tensor.size() == 0) return false;
  const std::span<float> values = tensor.elements<float>();
  return std::all_of(values.begin(), values.end(), [](float w) { return std::isfinite(w); });
}

std::optional<Layer> as_layer(const Graph& graph, const Node& node) {
  if (node.outputs.size() != 1 || node.input(0) == kNoValue || node.input(3) != kNoValue)
    return std::nullopt;
  if (const auto* gather = node.op.as<ops::Gather>()) {
    const Tensor table = graph.constant(node.inputs[0]);
    const bool suits = gather->axis == 0 && table && table.shape().rank() == 2 &&
                       table.size() >= kMinEmbeddingSize && are_weights(table);
    return suits ? std::optional(Layer{.weights = 0}) : std::nullopt;
  }
  const auto* conv = node.op.as<ops::Conv>();
  const auto* product = node.op.as<ops::MatMul>();
  const Tensor weights = graph.constant(node.input(1));
  if ((!conv && !product) || !are_weights(weights) ||
      !(conv ? conv->activation : product->activation).is_identity() ||
      (node.input(2) != kNoValue && !graph.constant(node.inputs[2]))) {
    return std::nullopt;
  }
  if (conv && weights.shape().rank() >= 3) return Layer{.channel_axis = 1};
  if (product && !product->transpose_a && weights.shape().rank() == 2)
    return Layer{.scaled_axis = product->transpose_b ? 0 : 1};
  return std::nullopt;
}

/// The computed inputs of a node that hands images on from one convolution to the next.
std::vector<ValueId> carried_inputs(const Graph& graph, const Node& node) {
  constexpr std::array<std::string_view, 11> kOfFirstInput = {
      "BatchNorm", "Clip",  "Flatten", "Pool",      "Reshape",  "Slice",
      "Split",     "Unary", "Squeeze", "Transpose", "Unsqueeze"};
  const auto* binary = node.op.as<ops::Binary>();
  std::vector<ValueId> inputs;
  if (node.op.as<ops::Concat>() || (binary && !is_comparison(binary->function))) {
    inputs = node.inputs;
  } else if (std::count(kOfFirstInput.begin(), kOfFirstInput.end(), node.op.name()) > 0) {
    inputs = {node.input(0)};
  }
  std::erase_if(inputs, [&](ValueId id) { return id == kNoValue || graph.constant(id); });
  return inputs;
}

class Placer {
 public:
  Placer(const Graph& graph, const std::map<size_t, Layer>& layers, const Exemptions& exemptions)
      : graph_(graph), exemptions_(exemptions), uses_(graph), facts_(graph.values.size()) {
    for (const auto& [index, layer] : layers) place_layer(index, layer);
    find_images();
    quantize_junctions();
    share_bytes();
  }

  const Placement& result() const { return result_; }

 private:
  struct Facts {
    /// Whether it comes from quantised convolutions, through nodes that have carried_inputs().
    bool is_image = false;
    bool feeds_convolution = false;
    /// Whether a layer reads it, directly or through such nodes.
    bool reaches_layer = false;
    /// The earliest value that it is an element-wise function of.
    ValueId origin = kNoValue;
  };

  void read_bytes(size_t node, ValueId value) {
    if (exemptions_.activations.contains(value)) return;
    result_.activations.insert(value);
    result_.byte_reads.emplace(node, value);
  }

  void place_layer(size_t index, Layer layer) {
    const Node& node = graph_.nodes[index];
    const bool is_exempt = exemptions_.layers.contains(index);
    layer.computes_in_float = exemptions_.activations.contains(node.inputs[0]);
    if (is_exempt || layer.computes_in_float) in_float_.insert(index);
    if (!is_exempt) result_.layers[index] = layer;
    if (in_float_.contains(index) || layer.is_embedding()) return;
    read_bytes(index, node.inputs[0]);
    facts_[node.inputs[0]].reaches_layer = true;
    if (!node.op.as<ops::Conv>()) return;
    facts_[node.inputs[0]].feeds_convolution = true;
    facts_[node.outputs[0]].is_image = true;
  }

  ValueId origin(ValueId id) const {
    return facts_[id].origin == kNoValue ? id : facts_[id].origin;
  }

  void find_images() {
    for (const Node& node : graph_.nodes) {
      const std::vector<ValueId> inputs = carried_inputs(graph_, node);
      const auto is_image = [&](ValueId id) { return facts_[id].is_image; };
      const auto has_bytes = [&](ValueId id) {
        return is_image(id) || facts_[id].feeds_convolution;
      };
      if (std::none_of(inputs.begin(), inputs.end(), is_image) ||
          !std::all_of(inputs.begin(), inputs.end(), has_bytes)) {
        continue;
      }
      const bool is_elementwise =
          node.op.as<ops::Unary>() || node.op.as<ops::Clip>() || node.op.as<ops::Binary>();
      for (const ValueId output : node.outputs) {
        facts_[output].is_image = true;
        if (is_elementwise && origin(inputs.front()) == origin(inputs.back()))
          facts_[output].origin = origin(inputs.front());
      }
    }
  }

  /// A convolution adds a residual before it rounds, so its own result need not be rounded first.
  bool ends_in_sum(const Node& node, ValueId value) const {
    return node.op.as<ops::Binary>()->function == dnn::BinaryFunction::add &&
           uses_.only_reader(value) >= 0 && result_.layers.contains(uses_.producer(value)) &&
           !in_float_.contains(uses_.producer(value));
  }

  void quantize_junctions() {
    for (size_t index = graph_.nodes.size(); index-- > 0;) {
      const Node& node = graph_.nodes[index];
      const auto is_wanted = [&](ValueId id) {
        return facts_[id].is_image && facts_[id].reaches_layer;
      };
      if (std::none_of(node.outputs.begin(), node.outputs.end(), is_wanted)) continue;
      std::vector<ValueId> inputs = carried_inputs(graph_, node);
      for (const ValueId id : inputs) facts_[id].reaches_layer = true;

      const auto* pool = node.op.as<ops::Pool>();
      if (pool != nullptr && pool->mode != dnn::PoolMode::max) read_bytes(index, inputs[0]);
      if (!node.op.as<ops::Binary>() || origin(inputs.front()) == origin(inputs.back())) continue;
      if (uses_.producer(inputs[0]) > uses_.producer(inputs[1])) std::swap(inputs[0], inputs[1]);
      if (!ends_in_sum(node, inputs[1])) std::swap(inputs[0], inputs[1]);
      read_bytes(index, inputs[0]);
      if (!ends_in_sum(node, inputs[1])) read_bytes(index, inputs[1]);
    }
  }

  /// An image that exists as bytes need not exist as floats too.
  void share_bytes() {
    for (size_t index = 0; index < graph_.nodes.size(); ++index) {
      for (const ValueId id : graph_.nodes[index].inputs) {
        if (result_.activations.contains(id) && facts_[id].is_image && !in_float_.contains(index))
          read_bytes(index, id);
      }
    }
  }

  const Graph& graph_;
  const Exemptions& exemptions_;
  Uses uses_;
  std::vector<Facts> facts_;
  std::set<size_t> in_float_;
  Placement result_;
};

}  // namespace

std::map<size_t, Layer> find_layers(const Graph& graph) {
  std::map<size_t, Layer> layers;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    if (const auto layer = as_layer(graph, graph.nodes[index])) layers[index] = *layer;
  }
  return layers;
}

std::set<size_t> layers_named(const Graph& graph, const std::vector<std::string>& patterns) {
  std::set<size_t> named;
  for (const std::string& pattern : patterns) {
    bool has_match = false;
    for (size_t index = 0; index < graph.nodes.size(); ++index) {
      const Node& node = graph.nodes[index];
      if ((pattern != node.name && !matches_pattern(pattern, node.name)) || !as_layer(graph, node))
        continue;
      has_match = true;
      named.insert(index);
    }
    require(has_match, "no layer matches '{}', which is to be kept in float", pattern);
  }
  return named;
}

Placement place_quantization(const Graph& graph, const std::map<size_t, Layer>& layers,
                             const Exemptions& exemptions) {
  return Placer(graph, layers, exemptions).result();
}

}  // namespace wrenlite::quantize

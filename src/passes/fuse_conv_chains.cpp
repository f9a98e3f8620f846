// Joins pointwise and depthwise convolutions whose images would not fit in the cache, so that they
// run together over bands of lines. Dense kernels do enough arithmetic to hide the traffic.

#include "ops/fused/fused.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

using enum ops::Conv::Input;

// About half of a second-level cache, which also holds the layer's other image.
constexpr int64_t kMinImageBytes = 512 << 10;
// Every band reads all the weights.
constexpr int64_t kMaxWeightBytes = 256 << 10;
// Threads each recompute the lines at their borders, and more of them with every layer.
constexpr size_t kMaxLayers = 6;
// A network's first layer, whose few channels make it as light as the others.
constexpr int64_t kMaxStemChannels = 4;

bool is_light_conv(const Graph& graph, const Node& node) {
  if (!node.op.as<ops::Conv>() || node.outputs.empty()) return false;
  const Tensor weights = graph.constant(node.inputs[kWeights]);
  if (!weights || weights.shape().rank() != 4 || graph.type(node.inputs[kX]).bytes() == 0 ||
      weights.size() == 0)
    return false;
  return weights.shape()[1] <= kMaxStemChannels || weights.shape()[2] * weights.shape()[3] == 1;
}

}  // namespace

void fuse_conv_chains(Graph& graph) {
  const Uses uses(graph);
  for (Node& first : graph.nodes) {
    if (!is_light_conv(graph, first)) continue;
    ops::ConvChain chain;
    std::vector<ValueId> inputs = {first.inputs[kX], kNoValue};
    int64_t weight_bytes = graph.type(first.inputs[kWeights]).bytes();

    Node* last = &first;
    while (true) {
      chain.layers.push_back(*last->op.as<ops::Conv>());
      inputs.insert(inputs.end(), {last->inputs[kWeights], last->input(kBias)});
      inputs[1] = last->input(kResidual);

      const ValueId image = last->outputs[0];
      const int reader = uses.only_reader(image);
      if (reader < 0 || inputs[1] != kNoValue || chain.layers.size() == kMaxLayers) break;
      Node& next = graph.nodes[reader];
      if (!is_light_conv(graph, next) || next.inputs[kX] != image) break;
      weight_bytes += graph.type(next.inputs[kWeights]).bytes();
      if (weight_bytes > kMaxWeightBytes || !graph.has_at_least(image, kMinImageBytes)) break;
      last->outputs.clear();
      last = &next;
    }
    if (last != &first) *last = {chain, inputs, last->outputs, first.name};
  }
}

}  // namespace wrenlite::passes

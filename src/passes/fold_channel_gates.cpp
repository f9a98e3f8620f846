// Squeeze-and-excite multiplies each channel of an image by a gate. If a convolution follows whose
// weights are much smaller than the image, the gate multiplies those instead.

#include "ops/layers/conv.h"
#include "passes/exactness.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

// Weights that change are also packed again in every run.
constexpr int64_t kMinImageToWeights = 8;

}  // namespace

void fold_channel_gates(Graph& graph) {
  const Matcher matcher(graph);
  const Exactness exactness(graph);
  for (Node& node : graph.nodes) {
    const auto* conv = node.op.as<ops::Conv>();
    const Node* product =
        conv != nullptr ? matcher.binary(node.inputs[0], dnn::BinaryFunction::mul) : nullptr;
    if (!product || conv->groups != 1 || !matcher.has_one_reader(node.inputs[0])) continue;
    if (exactness.needs_direct_sums(node.outputs[0])) continue;
    const ValueId gated = node.inputs[0];
    const ValueId weights = node.inputs[1];
    const TensorType image = graph.type(gated);
    const TensorType filter = graph.type(weights);
    // With padding, a gate that is NaN would reach outputs that do not read it.
    if (!graph.constant(weights) ||
        !conv->window.slide(image.shape, filter.shape.slice(2, filter.shape.rank()))
             .is_pointwise() ||
        !graph.has_at_least(gated, filter.bytes() * kMinImageToWeights)) {
      continue;
    }
    Shape per_channel = Dims::filled(image.shape.rank(), 1);
    per_channel[1] = image.shape[1];
    const size_t side = graph.type(product->inputs[1]).shape == per_channel ? 1 : 0;
    const ValueId x = product->inputs[1 - side];
    if (graph.type(product->inputs[side]).shape != per_channel || graph.type(x) != image) continue;

    graph.nodes[product - graph.nodes.data()].inputs[1 - side] = weights;
    graph.values[gated].type = filter;
    graph.values[gated].origin = graph.values[weights].origin;
    node.inputs[0] = x;
    node.inputs[1] = gated;
  }
}

}  // namespace wrenlite::passes

// A pixel shuffle after a convolution. Its activation moves ahead of it, where the convolution can
// apply it. And if the filters are put in the order of their places in a square, the shuffle of a
// channels-last image copies whole pixels.

#include <algorithm>

#include "ops/elementwise/elementwise.h"
#include "ops/layers/conv.h"
#include "ops/shape/depth_to_space.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

// With fewer, the result is usually the model's planar picture, which one copy makes either way.
constexpr int64_t kMinShuffledChannels = 8;

/// Whether it does the same to each element of its first input, wherever that is.
bool is_uniform_function(const Graph& graph, const Node& node) {
  if (node.outputs.size() != 1) return false;
  if (node.op.as<ops::Unary>()) return node.inputs.size() == 1;
  const Tensor constant = graph.constant(node.input(1));
  return node.op.as<ops::Binary>() && constant && constant.size() == 1 &&
         constant.shape().rank() <= 4;
}

/// {channels * area, ...} as {area * channels, ...}
Tensor with_squares_apart(const Tensor& filters, int64_t area) {
  Tensor result(filters.type());
  const int64_t channels = filters.shape()[0] / area;
  const int64_t size = filters.size() / filters.shape()[0];
  const float* from = filters.elements<float>().data();
  for (int64_t i = 0; i < channels * area; ++i, from += size) {
    std::copy_n(from, size,
                result.elements<float>().data() + (i % area * channels + i / area) * size);
  }
  return result;
}

void reorder_filters(Graph& graph, const Uses& uses, Node& shuffle) {
  std::vector<ValueId> between;
  Node* source = &shuffle;
  do {
    const ValueId x = source->input(0);
    if (x == kNoValue || uses.only_reader(x) < 0 || uses.producer(x) < 0) return;
    between.push_back(x);
    source = &graph.nodes[uses.producer(x)];
  } while (is_uniform_function(graph, *source));

  const auto* conv = source->op.as<ops::Conv>();
  if (!conv || conv->groups != 1 || source->input(ops::Conv::Input::kResidual) != kNoValue) return;
  const Tensor weights = graph.constant(source->input(1));
  const Tensor bias = graph.constant(source->input(2));
  if (!weights || weights.dtype() != DType::f32 || weights.shape().rank() != 4) return;
  const int64_t filters = weights.shape()[0];
  const int64_t block = shuffle.op.as<ops::DepthToSpace>()->block;
  if (block < 2 || filters / block / block < kMinShuffledChannels || filters % (block * block) != 0)
    return;
  if (source->input(2) != kNoValue && (!bias || bias.type() != TensorType{DType::f32, {filters}}))
    return;

  source->inputs[1] = graph.add_constant(with_squares_apart(weights, block * block));
  if (bias) source->inputs[2] = graph.add_constant(with_squares_apart(bias, block * block));
  shuffle.op = ops::DepthToSpace{block};
  // They are no longer the values that the model knows by these names.
  for (const ValueId id : between) graph.values[id].name.clear();
}

const ops::DepthToSpace* as_pixel_shuffle(const Node& node) {
  const auto* op = node.op.as<ops::DepthToSpace>();
  return op && !op->reverse && node.inputs.size() == 1 && node.outputs.size() == 1 ? op : nullptr;
}

void hoist_activations(Graph& graph) {
  const Uses uses(graph);
  for (Node& node : graph.nodes) {
    const int reader = as_pixel_shuffle(node) ? uses.only_reader(node.outputs[0]) : -1;
    if (reader < 0 || !is_uniform_function(graph, graph.nodes[reader])) continue;
    // The two change places, and the walk comes to the shuffle again.
    Node& next = graph.nodes[reader];
    graph.values[node.outputs[0]] = {};
    std::swap(node.inputs[0], next.inputs[0]);
    std::swap(node.outputs, next.outputs);
    std::swap(node, next);
  }
}

}  // namespace

void fold_pixel_shuffles(Graph& graph) {
  hoist_activations(graph);
  const Uses uses(graph);
  for (Node& node : graph.nodes) {
    if (const auto* op = as_pixel_shuffle(node); op && op->squares_are_adjacent)
      reorder_filters(graph, uses, node);
  }
}

}  // namespace wrenlite::passes

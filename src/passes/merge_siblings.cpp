// Makes one product of several that read the same value: the queries, keys and values of attention,
// or the narrow heads of a detector, each of which would leave most of a vector idle.

#include <cstring>
#include <map>
#include <utility>

#include "ops/elementwise/elementwise.h"
#include "ops/layers/conv.h"
#include "ops/layers/matmul.h"
#include "passes/exactness.h"
#include "passes/passes.h"
#include "passes/slice_node.h"

namespace wrenlite::passes {
namespace {

// Wider convolutions fill their vectors, and would only lose their fused activations.
constexpr int64_t kMaxHeadChannels = 15;
// With two products, the second usually gates the first, which then keeps its activation.
constexpr size_t kMinProducts = 3;

struct Sibling {
  Node* node;
  Tensor weights;
  int64_t outputs;
  Tensor bias;
  /// The node that adds the bias, if there is one; else `node`.
  Node* last;
};

bool has_floats(const Tensor& tensor) {
  return tensor && tensor.dtype() == DType::f32 && tensor.size() > 0;
}

bool is_bias(const Tensor& tensor, int64_t outputs) {
  return has_floats(tensor) && tensor.shape() == Shape{outputs};
}

std::optional<Sibling> as_head(const Graph& graph, Node& node) {
  const auto* conv = node.op.as<ops::Conv>();
  const Tensor weights = graph.constant(node.input(1));
  if (!conv || conv->groups != 1 || !conv->activation.is_identity() || !has_floats(weights) ||
      weights.shape().rank() != 4)
    return std::nullopt;
  const auto is_all = [](const Dims& values, int64_t value) {
    return values.rank() == 0 || values == Dims{value, value};
  };
  const int64_t outputs = weights.shape()[0];
  const Tensor bias = graph.constant(node.input(2));
  if (outputs > kMaxHeadChannels || weights.shape().slice(2, 4) != Dims{1, 1} ||
      !is_all(conv->window.strides, 1) || !is_all(conv->window.pads_begin, 0) ||
      !is_all(conv->window.pads_end, 0) || (node.input(2) != kNoValue && !is_bias(bias, outputs))) {
    return std::nullopt;
  }
  return Sibling{&node, weights, outputs, bias, &node};
}

std::optional<Sibling> as_projection(Graph& graph, const Uses& uses, const Exactness& exactness,
                                     Node& node) {
  const auto* product = node.op.as<ops::MatMul>();
  const Tensor weights = graph.constant(node.input(1));
  if (!product || product->transpose_a || product->transpose_b ||
      !product->activation.is_identity() || node.input(2) != kNoValue || !has_floats(weights) ||
      weights.shape().rank() != 2) {
    return std::nullopt;
  }
  Sibling sibling{&node, weights, weights.shape()[1], {}, &node};
  const int reader = uses.only_reader(node.outputs[0]);
  // What is added to a tested result may be an epsilon, which a product would flush to zero.
  if (reader < 0 || exactness.is_tested(node.outputs[0])) return sibling;
  Node& next = graph.nodes[reader];
  const auto* binary = next.op.as<ops::Binary>();
  if (!binary || binary->function != dnn::BinaryFunction::add || next.inputs.size() != 2 ||
      next.outputs.size() != 1)
    return sibling;
  const Tensor bias = graph.constant(next.inputs[next.inputs[0] == node.outputs[0] ? 1 : 0]);
  return is_bias(bias, sibling.outputs) ? Sibling{&node, weights, sibling.outputs, bias, &next}
                                        : sibling;
}

/// Returns the merged product, and turns the last node of each sibling into a slice of it.
Node merge(Graph& graph, const Uses& uses, const std::vector<Sibling>& siblings, bool are_convs) {
  int64_t total = 0;
  for (const Sibling& sibling : siblings) total += sibling.outputs;
  const int axis = are_convs ? 0 : 1;
  Shape shape = siblings[0].weights.shape();
  shape[axis] = total;
  const Tensor weights({DType::f32, shape});
  const AxisSplit split = split_axes(shape, axis, axis + 1);
  std::vector<float> bias(total);
  const Node& first = *siblings[0].node;
  Node merged{
      first.op, {first.inputs[0], graph.add_constant(weights)}, {graph.add_value({})}, first.name};

  for (int64_t start = 0; const Sibling& sibling : siblings) {
    const int64_t run = sibling.outputs * split.inner;
    for (int64_t row = 0; row < split.outer; ++row) {
      std::memcpy(&weights.elements<float>()[(row * total + start) * split.inner],
                  &sibling.weights.elements<float>()[row * run], run * sizeof(float));
    }
    if (sibling.bias)
      std::memcpy(&bias[start], sibling.bias.data(), sibling.outputs * sizeof(float));
    // Released now, so that the model is never held twice.
    if (uses.only_reader(sibling.node->inputs[1]) >= 0)
      graph.values[sibling.node->inputs[1]].constant = {};
    Node& last = *sibling.last;
    last = slice_node(graph, merged.outputs[0], are_convs ? 1 : -1, start, start + sibling.outputs,
                      last.outputs[0], last.name);
    start += sibling.outputs;
  }
  merged.inputs.push_back(graph.add_constant(Tensor::of({total}, bias)));
  return merged;
}

}  // namespace

void merge_siblings(Graph& graph) {
  const Uses uses(graph);
  const Exactness exactness(graph);
  // By the value they read, whether they are convolutions, and their depth.
  std::map<std::tuple<ValueId, bool, int64_t>, std::vector<Sibling>> families;
  for (Node& node : graph.nodes) {
    if (node.outputs.size() != 1 || node.input(0) == kNoValue || node.input(3) != kNoValue)
      continue;
    if (const auto head = as_head(graph, node)) {
      families[{node.inputs[0], true, head->weights.shape()[1]}].push_back(*head);
    } else if (const auto projection = as_projection(graph, uses, exactness, node)) {
      families[{node.inputs[0], false, projection->weights.shape()[0]}].push_back(*projection);
    }
  }

  std::map<const Node*, Node> merged_before;
  for (auto& [key, family] : families) {
    const bool are_convs = std::get<bool>(key);
    const std::vector<Sibling> siblings = std::move(family);
    if (siblings.size() >= (are_convs ? 2 : kMinProducts))
      merged_before.emplace(siblings[0].node, merge(graph, uses, siblings, are_convs));
  }
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (auto merged = merged_before.extract(&node))
      graph.nodes.push_back(std::move(merged.mapped()));
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace wrenlite::passes

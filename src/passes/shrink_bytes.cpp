// A picture of bytes that is cast to floats and then shrunk is shrunk as it is, so that only the
// pixels that are read get converted.

#include <algorithm>
#include <utility>

#include "ops/elementwise/elementwise.h"
#include "ops/fused/resize_image.h"
#include "ops/shape/view.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

bool shrinks_image(const Graph& graph, const Node& node) {
  return node.op.as<ops::ResizeImage>() && node.input(ops::ResizeImage::kRows) != kNoValue &&
         graph.type(node.outputs[0]).shape.product() < graph.type(node.inputs[0]).shape.product();
}

/// Adds a copy of the node that reads and writes bytes, and returns its result.
ValueId add_on_bytes(Graph& graph, Node node, ValueId bytes, std::vector<Node>& nodes) {
  const ValueId floats = node.outputs[0];
  node.inputs[0] = bytes;
  node.outputs[0] = graph.add_value({.type = TensorType{DType::u8, graph.type(floats).shape},
                                     .origin = graph.values[floats].origin});
  return nodes.emplace_back(std::move(node)).outputs[0];
}

}  // namespace

void shrink_bytes(Graph& graph) {
  const auto shrinks = [&](const Node& node) { return shrinks_image(graph, node); };
  if (std::ranges::none_of(graph.nodes, shrinks)) return;
  const Matcher matcher(graph);
  std::vector<Node> nodes;
  for (Node node : graph.nodes) {
    const Node* turn = shrinks(node) ? matcher.producer<ops::Transpose>(node.inputs[0]) : nullptr;
    const Node* cast =
        shrinks(node) ? matcher.producer<ops::Cast>((turn ? *turn : node).inputs[0]) : nullptr;
    if (cast != nullptr && graph.type(cast->inputs[0]).dtype == DType::u8) {
      node.inputs[0] = turn ? add_on_bytes(graph, *turn, cast->inputs[0], nodes) : cast->inputs[0];
      if (!node.op.as<ops::ResizeImage>()->blends)
        node = {
            cast->op, {add_on_bytes(graph, node, node.inputs[0], nodes)}, node.outputs, node.name};
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
}

}  // namespace wrenlite::passes

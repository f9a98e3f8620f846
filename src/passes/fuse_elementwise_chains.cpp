// Joins float32 element-wise nodes, each the only reader of the one before, into one pass.

#include <algorithm>

#include "ops/elementwise/elementwise.h"
#include "ops/fused/fused.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

struct Chain {
  ops::ElementwiseChain op;
  std::vector<ValueId> inputs;
};

/// Adds `node`, which reads the running value `x`, to the chain if it can be.
bool extend(const Graph& graph, Chain& chain, const Node& node, ValueId x) {
  const auto* unary = node.op.as<ops::Unary>();
  const auto* binary = node.op.as<ops::Binary>();
  if ((!unary && !(binary && dnn::has_vector_form(binary->function))) || node.outputs.empty() ||
      graph.type(x).dtype != DType::f32 || graph.type(node.outputs[0]) != graph.type(x)) {
    return false;
  }
  if (unary) {
    chain.op.steps.push_back({.activation = unary->activation});
    return true;
  }
  dnn::ChainStep step{.function = binary->function, .other_comes_first = node.inputs[0] != x};
  const ValueId other = node.inputs[step.other_comes_first ? 0 : 1];
  if (const Tensor constant = graph.constant(other);
      constant && constant.size() == 1 && !graph.varies(other)) {
    step.scalar = constant.elements<float>()[0];
  } else {
    step.input = std::find(chain.inputs.begin(), chain.inputs.end(), other) - chain.inputs.begin();
    if (step.input == dnn::ElementwiseChainProblem::kMaxInputs) return false;
    if (step.input == chain.inputs.size()) chain.inputs.push_back(other);
  }
  chain.op.steps.push_back(step);
  return true;
}

}  // namespace

void fuse_elementwise_chains(Graph& graph) {
  const Uses uses(graph);
  for (Node& first : graph.nodes) {
    if (first.outputs.empty() || (!first.op.as<ops::Unary>() && !first.op.as<ops::Binary>()))
      continue;
    const ValueId x = graph.type(first.inputs[0]) == graph.type(first.outputs[0])
                          ? first.inputs[0]
                          : first.inputs.back();
    Chain chain{.inputs = {x}};
    if (!extend(graph, chain, first, x)) continue;

    Node* last = &first;
    for (int reader = 0; (reader = uses.only_reader(last->outputs[0])) >= 0;) {
      if (!extend(graph, chain, graph.nodes[reader], last->outputs[0])) break;
      last->outputs.clear();
      last = &graph.nodes[reader];
    }
    if (last != &first) *last = {chain.op, chain.inputs, last->outputs, first.name};
  }
}

}  // namespace wrenlite::passes

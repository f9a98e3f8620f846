#include "ops/gradients/backward.h"

#include <algorithm>

#include "ops/gradients/rules.h"

namespace wrenlite::ops {
namespace {

/// Whether the graph is just this operator, reading the graph's inputs and writing its outputs.
bool is_only(const Graph& graph, const Operator& op) {
  if (graph.nodes.size() != 1 || graph.nodes[0].op.identity() != op.identity()) return false;
  const Node& node = graph.nodes[0];
  const auto are = [](const Port& port, ValueId id) { return port.value == id; };
  const auto are_or_absent = [&](const Port& port, ValueId id) {
    return id == kNoValue || are(port, id);
  };
  return std::equal(graph.inputs.begin(), graph.inputs.end(), node.inputs.begin(),
                    node.inputs.end(), are_or_absent) &&
         std::equal(graph.outputs.begin(), graph.outputs.end(), node.outputs.begin(),
                    node.outputs.end(), are);
}

Gradients differentiate(const Graph& forward, const ForwardStep& step,
                        const ExpandContext& context) {
  std::vector<SubgraphInput> inputs(step.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (step.inputs[i]) inputs[i] = {step.inputs[i].type(), step.inputs[i], step.wanted[i]};
  }
  const Graph lowered = context.specialize(forward, inputs);
  const Operator& op = forward.nodes[0].op;
  for (size_t i = 0; i < inputs.size(); ++i) {
    require(!step.wanted[i] || !lowered.constant(lowered.inputs[i].value),
            "{} has no gradient for input {}", op.name(), i);
  }
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const TensorType type = step.outputs[i].type();
    require(lowered.values[lowered.outputs[i].value].type.value_or(type) == type &&
                (!step.gradients[i] || step.gradients[i].type() == type),
            "output {} of {} and its gradient do not match", i, op.name());
  }
  // Subgraphs and expansions are computed again on the way back.
  require(!op.is_random() || (is_only(lowered, op) && !op.has_subgraphs()),
          "{} has no gradient, because it draws random numbers", op.name());
  return is_only(lowered, op) ? apply_rule(op, step) : gradients_through(lowered, step);
}

}  // namespace

std::vector<Var> Backward::expand(const ExpandContext& context) const {
  const size_t inputs = forward->inputs.size();
  const size_t outputs = forward->outputs.size();
  require(!forward->nodes.empty() && is_only(*forward, forward->nodes[0].op) &&
              wanted.size() == inputs && std::count(wanted.begin(), wanted.end(), true) > 0,
          "it does not describe one node");

  ForwardStep step{context.builder()};
  for (size_t i = 0; i < inputs; ++i) {
    step.inputs.push_back(forward->nodes[0].inputs[i] == kNoValue ? Var() : context.input(i));
    step.wanted.push_back(wanted[i] && is_float(step.inputs[i].dtype()));
  }
  for (size_t i = 0; i < outputs; ++i) {
    step.outputs.push_back(context.input(inputs + i));
    const bool is_real = is_float(step.outputs[i].dtype());
    step.gradients.push_back(is_real ? context.optional_input(inputs + outputs + i) : Var());
  }
  const auto is_set = [](auto item) { return static_cast<bool>(item); };
  Gradients gradients;
  if (std::any_of(step.wanted.begin(), step.wanted.end(), is_set) &&
      std::any_of(step.gradients.begin(), step.gradients.end(), is_set)) {
    gradients = differentiate(*forward, step, context);
  }
  gradients.resize(inputs);

  std::vector<Var> results;
  for (size_t i = 0; i < inputs; ++i) {
    if (step.wanted[i]) {
      results.push_back(gradients[i] ? gradients[i] : filled_like(step.inputs[i], 0));
    } else if (wanted[i]) {
      // Only now is it known to be no float. Its own step ignores what it is given.
      results.push_back(step.builder.constant(Tensor::scalar(0.F)));
    }
  }
  return results;
}

}  // namespace wrenlite::ops

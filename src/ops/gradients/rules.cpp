#include "ops/gradients/rules.h"

#include "ops/reduction/reduce_to_shape.h"

namespace wrenlite::ops {
namespace {

using Definition = FunctionRef<std::vector<Var>(Builder&, const std::vector<Var>&)>;

/// Differentiates in a builder of its own, because the step's rewrites each node as it is added.
Gradients differentiate_aside(const ForwardStep& step, Definition define) {
  Builder aside;
  std::vector<Var> arguments;
  const auto stand_ins = [&](const std::vector<Var>& values) {
    std::vector<Var> inside;
    for (const Var value : values) {
      inside.push_back(value ? aside.input("") : Var());
      if (value) arguments.push_back(value);
    }
    return inside;
  };
  const std::vector<Var> inputs = stand_ins(step.inputs);
  const std::vector<Var> y_gradients = stand_ins(step.gradients);
  std::vector<Var> xs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (step.wanted[i]) xs.push_back(inputs[i]);
  }
  const std::vector<Var> found = backpropagate(aside, define(aside, inputs), y_gradients, xs);
  for (size_t i = 0; i < xs.size(); ++i)
    aside.output("", found[i] ? found[i] : filled_like(xs[i], 0));
  Graph graph = aside.finish();
  graph.remove_dead_code();

  const std::vector<Var> results = step.builder.inline_graph(graph, arguments);
  Gradients gradients(inputs.size());
  for (size_t i = 0, result = 0; i < inputs.size(); ++i) {
    if (step.wanted[i]) gradients[i] = results[result++];
  }
  return gradients;
}

}  // namespace

Gradients apply_rule(const Operator& op, const ForwardStep& step) {
  for (const auto rule :
       {elementwise_rule, along_axis_rule, layer_rule, indexing_rule, loop_rule}) {
    if (std::optional<Gradients> gradients = rule(op, step)) return std::move(*gradients);
  }
  fail("{} has no gradient", op.name());
}

Gradients gradients_through(const Graph& graph, const ForwardStep& step) {
  return differentiate_aside(step, [&](Builder& builder, const std::vector<Var>& inputs) {
    return builder.inline_graph(graph, inputs);
  });
}

Gradients gradients_by_definition(const ForwardStep& step,
                                  FunctionRef<Var(const std::vector<Var>&)> define) {
  return differentiate_aside(
      step, [&](Builder&, const std::vector<Var>& inputs) { return std::vector{define(inputs)}; });
}

Var sum_to(Var gradient, const Shape& shape) {
  return gradient.builder().add(ReduceToShape{}, {gradient, ints(gradient.builder(), shape)});
}

Var only_where(Var condition, Var gradient) {
  return where(condition, gradient, scalar_like(gradient, 0));
}

}  // namespace wrenlite::ops

#pragma once

#include <optional>

#include "ops/gradients/backpropagate.h"
#include "ops/operator_kit.h"

/// The gradients of the core operators. Composite ones need none: see ops/gradients/backward.h.
namespace wrenlite::ops {

/// A node that has passed inference, so that all types are known, and its outputs' gradients.
struct ForwardStep {
  Builder& builder;
  /// Those whose values inference asked for are constants.
  std::vector<Var> inputs;
  std::vector<Var> outputs;
  /// One per output. At least one is there.
  std::vector<Var> gradients;
  /// One per input. A rule may give the others too.
  std::vector<bool> wanted;

  Var x() const { return inputs[0]; }
  Var y() const { return outputs[0]; }
  Var gradient() const { return gradients[0]; }
  Var optional_input(size_t index) const { return index < inputs.size() ? inputs[index] : Var(); }
};

/// For the first inputs. Those that are absent or left out are zero.
using Gradients = std::vector<Var>;

/// An Error that names the operator if it has no rule.
Gradients apply_rule(const Operator& op, const ForwardStep& step);

/// The gradients of a graph that computes the same as the step's node.
Gradients gradients_through(const Graph& graph, const ForwardStep& step);
/// The same for the graph that `define` makes of stand-ins for the inputs, which have no types.
Gradients gradients_by_definition(const ForwardStep& step,
                                  FunctionRef<Var(const std::vector<Var>&)> define);

/// Undoes broadcasting.
Var sum_to(Var gradient, const Shape& shape);
/// `gradient` where the condition holds, and zero elsewhere.
Var only_where(Var condition, Var gradient);

// Each knows one family of operators, and gives nothing for others.
std::optional<Gradients> elementwise_rule(const Operator& op, const ForwardStep& step);
std::optional<Gradients> along_axis_rule(const Operator& op, const ForwardStep& step);
std::optional<Gradients> layer_rule(const Operator& op, const ForwardStep& step);
std::optional<Gradients> indexing_rule(const Operator& op, const ForwardStep& step);
std::optional<Gradients> loop_rule(const Operator& op, const ForwardStep& step);

}  // namespace wrenlite::ops

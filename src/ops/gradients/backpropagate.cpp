#include "ops/gradients/backpropagate.h"

#include <algorithm>

#include "ops/elementwise/elementwise.h"
#include "ops/expr.h"
#include "ops/gradients/backward.h"
#include "ops/shape/reshape.h"
#include "ops/shape/view.h"

namespace wrenlite {
namespace {

/// False where the operator alone shows that no gradient reaches this input. That spares the
/// steps of all arithmetic on shapes and masks.
bool passes_gradient(const Operator& op, size_t input) {
  if (const auto* binary = op.as<ops::Binary>()) return !is_comparison(binary->function);
  if (const auto* cast = op.as<ops::Cast>()) return is_float(cast->to);
  return !op.as<ops::ShapeOf>() && (input == 0 || !op.as<ops::CastLike>());
}

Subgraph graph_of(const Node& node) {
  Builder builder;
  std::vector<Var> inputs;
  for (const ValueId id : node.inputs) {
    const Var input = builder.input("");
    inputs.push_back(id == kNoValue ? Var() : input);
  }
  builder.name_nodes(node.name);
  for (const Var output : builder.add(node.op, inputs, node.outputs.size()))
    builder.output("", output);
  return builder.finish_shared();
}

class Backpropagation {
 public:
  Backpropagation(Builder& builder, const std::vector<Var>& xs)
      : builder_(builder),
        nodes_(builder.graph().nodes),
        depends_on_xs_(builder.graph().values.size()),
        gradients_(builder.graph().values.size()) {
    for (const Var x : xs) depends_on_xs_[id_of(x)] = true;
    for (const Node& node : nodes_) {
      if (!has_any(wanted_inputs(node))) continue;
      for (const ValueId id : node.outputs) depends_on_xs_[id] = true;
    }
  }

  Var gradient(Var x) const { return gradients_[id_of(x)]; }

  void add_gradient(Var x, Var term) {
    Var& sum = gradients_[id_of(x)];
    sum = sum ? sum + term : term;
  }

  void run() {
    for (size_t index = nodes_.size(); index-- > 0;) add_step(nodes_[index]);
    builder_.name_nodes("");
  }

 private:
  static bool has_any(const std::vector<bool>& flags) {
    return std::find(flags.begin(), flags.end(), true) != flags.end();
  }

  ValueId id_of(Var value) const {
    require(value && &value.builder() == &builder_, "a gradient needs values of one graph");
    return value.id();
  }

  std::vector<bool> wanted_inputs(const Node& node) const {
    std::vector<bool> wanted;
    for (const ValueId id : node.inputs) {
      wanted.push_back(id != kNoValue && depends_on_xs_[id] &&
                       passes_gradient(node.op, wanted.size()));
    }
    return wanted;
  }

  void add_step(const Node& node) {
    const std::vector<bool> wanted = wanted_inputs(node);
    const auto has_gradient = [&](ValueId id) { return static_cast<bool>(gradients_[id]); };
    if (!has_any(wanted) || std::none_of(node.outputs.begin(), node.outputs.end(), has_gradient)) {
      return;
    }
    std::vector<Var> operands;
    for (const ValueId id : node.inputs) operands.emplace_back(builder_, id);
    for (const ValueId id : node.outputs) operands.emplace_back(builder_, id);
    for (const ValueId id : node.outputs) operands.push_back(gradients_[id]);
    builder_.name_nodes(node.name);
    const std::vector<Var> terms = builder_.add(ops::Backward{graph_of(node), wanted}, operands,
                                                std::count(wanted.begin(), wanted.end(), true));
    for (size_t i = 0, term = 0; i < wanted.size(); ++i) {
      if (wanted[i]) add_gradient(operands[i], terms[term++]);
    }
  }

  Builder& builder_;
  /// A copy, because the builder's list grows.
  std::vector<Node> nodes_;
  std::vector<bool> depends_on_xs_;
  std::vector<Var> gradients_;
};

}  // namespace

std::vector<Var> backpropagate(Builder& builder, const std::vector<Var>& ys,
                               const std::vector<Var>& y_gradients, const std::vector<Var>& xs) {
  require(ys.size() == y_gradients.size(), "{} gradients do not suit {} values", y_gradients.size(),
          ys.size());
  Backpropagation pass(builder, xs);
  for (size_t i = 0; i < ys.size(); ++i) {
    if (y_gradients[i]) pass.add_gradient(ys[i], y_gradients[i]);
  }
  pass.run();
  std::vector<Var> results;
  results.reserve(xs.size());
  for (const Var x : xs) results.push_back(pass.gradient(x));
  return results;
}

std::vector<Var> gradients(Var y, const std::vector<Var>& xs) {
  std::vector<Var> results = backpropagate(y.builder(), {y}, {filled_like(y, 1)}, xs);
  for (size_t i = 0; i < xs.size(); ++i) {
    if (!results[i]) results[i] = filled_like(xs[i], 0);
  }
  return results;
}

Var filled_like(Var x, double value) {
  return x.builder().add(ops::Expand{}, {scalar_like(x, value), shape_of(x)});
}

}  // namespace wrenlite

#include "formats/spectrum_phase.h"

#include <algorithm>
#include <map>

#include "ops/elementwise/elementwise.h"
#include "ops/math/fourier.h"

namespace wrenlite::formats {
namespace {

using dnn::BinaryFunction;

class PhaseFinder {
 public:
  explicit PhaseFinder(const Graph& graph) : graph_(graph), uses_(graph) {}

  /// The comparison 0 < im, if `node` is the choice in the atan2 of a spectrum.
  const Node* sign_test(const Node& node) const {
    if (!node.op.as<ops::Where>()) return nullptr;
    const Node* test = binary(node.input(0), BinaryFunction::less);
    const Node* plus = binary(node.input(1), BinaryFunction::add);
    const Node* minus = binary(node.input(2), BinaryFunction::sub);
    if (!test || !plus || !minus || plus->input(0) != minus->input(0)) return nullptr;
    const Node* angle = producer(plus->input(0));
    const auto* unary = angle != nullptr ? angle->op.as<ops::Unary>() : nullptr;
    if (!unary || unary->activation.function != dnn::UnaryFunction::atan) return nullptr;
    const Node* slope = binary(angle->input(0), BinaryFunction::div);
    if (!slope || slope->input(0) != test->input(1)) return nullptr;
    const Tensor bound = graph_.constant(origin(test->input(0)));
    const Node* source = producer(origin(slope->input(0)));
    return bound && bound.size() == 1 && bound.to_double() == 0 && source &&
                   source->op.as<ops::Dft>()
               ? test
               : nullptr;
  }

  /// The division im / re, for a choice that has a sign_test().
  const Node* slope_of(const Node& choice) const {
    return producer(producer(producer(choice.input(1))->input(0))->input(0));
  }

 private:
  const Node* producer(ValueId value) const {
    const int index = value == kNoValue ? -1 : uses_.producer(value);
    return index >= 0 ? &graph_.nodes[index] : nullptr;
  }

  const Node* binary(ValueId value, BinaryFunction function) const {
    const Node* node = producer(value);
    const auto* op = node != nullptr ? node->op.as<ops::Binary>() : nullptr;
    return op != nullptr && op->function == function ? node : nullptr;
  }

  /// Looks back through operators that rearrange, cast or scale their first input.
  ValueId origin(ValueId value) const {
    // Exporters put fewer in between, and the limit keeps long chains linear.
    constexpr int kMaxDistance = 32;
    for (int distance = 0; distance < kMaxDistance; ++distance) {
      const Node* node = producer(value);
      if (node == nullptr || !node->op.float_roles()) break;
      const Flow flow = node->op.float_roles()->flow;
      if (flow != Flow::picks && flow != Flow::looks_up && !node->op.as<ops::Cast>() &&
          !node->op.as<ops::CastLike>() && !binary(value, BinaryFunction::mul) &&
          !binary(value, BinaryFunction::div))
        break;
      value = node->input(0);
    }
    return value;
  }

  const Graph& graph_;
  Uses uses_;
};

/// re, or 1 where the whole bin is 0, whose phase is 0 and not the NaN of 0 / 0.
ValueId safe_divisor(Graph& graph, const Node& slope, ValueId zero, std::vector<Node>& nodes) {
  const auto add = [&](Operator op, std::vector<ValueId> inputs) {
    nodes.push_back({std::move(op), std::move(inputs), {graph.add_value({})}, slope.name});
    return nodes.back().outputs[0];
  };
  const ValueId re = slope.input(1);
  const ValueId is_real = add(ops::Binary{BinaryFunction::equal}, {slope.input(0), zero});
  const ValueId is_imaginary = add(ops::Binary{BinaryFunction::equal}, {re, zero});
  const ValueId is_empty = add(ops::Where{}, {is_real, is_imaginary, is_real});
  return add(ops::Where{}, {is_empty, add(ops::CastLike{}, {is_empty, re}), re});
}

}  // namespace

void restore_spectrum_phases(Graph& graph) {
  for (Node& node : graph.nodes) {
    node.op.rewrite_subgraphs([](Subgraph& subgraph) {
      Graph copy = *subgraph;
      restore_spectrum_phases(copy);
      subgraph = std::make_shared<const Graph>(std::move(copy));
    });
  }
  const auto transforms = [](const Node& node) { return node.op.as<ops::Dft>() != nullptr; };
  if (std::none_of(graph.nodes.begin(), graph.nodes.end(), transforms)) return;

  const PhaseFinder finder(graph);
  std::map<ValueId, ValueId> zeros_by_slope;
  for (const Node& node : graph.nodes) {
    if (const Node* test = finder.sign_test(node))
      zeros_by_slope.emplace(finder.slope_of(node)->outputs[0], test->input(0));
  }
  std::vector<Node> nodes;
  for (Node node : graph.nodes) {
    const auto zero = zeros_by_slope.find(node.outputs.empty() ? kNoValue : node.outputs[0]);
    if (zero != zeros_by_slope.end())
      node.inputs[1] = safe_divisor(graph, node, zero->second, nodes);
    if (const Node* test = finder.sign_test(node)) {
      // Nodes of its own, because the comparison may have other readers. 1 / +0 is above 0.
      const ValueId reciprocal = graph.add_value({});
      node.inputs[0] = graph.add_value({});
      nodes.push_back({ops::Unary{{dnn::UnaryFunction::reciprocal}},
                       {test->input(1)},
                       {reciprocal},
                       test->name});
      nodes.push_back({test->op, {test->input(0), reciprocal}, {node.inputs[0]}, test->name});
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
}

}  // namespace wrenlite::formats

#include "passes/exactness.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/elementwise/elementwise.h"
#include "passes/weight_kind.h"

namespace wrenlite::passes {
namespace {

using dnn::BinaryFunction;

/// The number in a constant of one element, or else 0.
double scalar_or_zero(const Graph& graph, ValueId value) {
  const Tensor constant = graph.constant(value);
  return constant && constant.size() == 1 ? constant.to_double() : 0;
}

/// The inputs whose elements the node reads.
std::span<const ValueId> inputs_read(const Node& node) {
  const bool lends_type = node.op.as<ops::CastLike>() && !node.inputs.empty();
  return std::span(node.inputs).first(lends_type ? 1 : node.inputs.size());
}

/// The scrutiny of a node's inputs, given that of its results. For a binary function it also
/// depends on what the operands are.
Scrutiny scrutiny_within(const Graph& graph, const Node& node, Scrutiny of_results) {
  const std::optional<FloatRoles>& roles = node.op.float_roles();
  if (!roles) return Scrutiny::last_bit;
  if (roles->flow == Flow::measures) return Scrutiny::none;
  if (const auto* binary = node.op.as<ops::Binary>()) {
    const double first = scalar_or_zero(graph, node.input(0));
    const double second = scalar_or_zero(graph, node.input(1));
    // x != x finds NaN, which rounding neither makes nor removes.
    if (is_comparison(binary->function) && node.input(0) == node.input(1)) return Scrutiny::none;
    if (binary->function == BinaryFunction::div &&
        std::fabs(second) >= std::numeric_limits<float>::min())
      return of_results;
    const bool subtracts = binary->function == BinaryFunction::sub ||
                           (binary->function == BinaryFunction::add && (first < 0 || second < 0));
    if (subtracts && of_results == Scrutiny::domain) return Scrutiny::cancellation;
  }
  return std::max(of_results, roles->scrutiny);
}

}  // namespace

Exactness::Exactness(const Graph& graph) : facts_(graph.values.size()) {
  find_constants(graph);
  for (const Port& port : graph.outputs)
    facts_[port.value].scrutiny = graph.is_read_on ? Scrutiny::last_bit : Scrutiny::returned;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
    spread_scrutiny(graph, *node);
  for (const Node& node : graph.nodes) spread_inexactness(graph, node);
}

void Exactness::find_constants(const Graph& graph) {
  for (ValueId id = 0; id < facts_.size(); ++id) {
    if (graph.values[id].constant) facts_[id].constant = id;
  }
  const auto is_fixed = [&](ValueId id) {
    return id == kNoValue || facts_[id].constant != kNoValue;
  };
  for (const Node& node : graph.nodes) {
    if (node.input(0) == kNoValue || !std::ranges::all_of(inputs_read(node), is_fixed)) continue;
    for (const ValueId id : node.outputs) facts_[id].constant = facts_[node.inputs[0]].constant;
  }
}

void Exactness::spread_scrutiny(const Graph& graph, const Node& node) {
  Scrutiny scrutiny = Scrutiny::none;
  for (const ValueId id : node.outputs) scrutiny = std::max(scrutiny, facts_[id].scrutiny);
  scrutiny = scrutiny_within(graph, node, scrutiny);

  if (node.op.has_flow(Flow::multiplies)) {
    // Looking at weights can mean reading them from a file, so it is done only where it matters.
    std::optional<WeightKind> kind;
    if (scrutiny == Scrutiny::none) kind = WeightKind::trained;
    for (const ValueId id : node.inputs) {
      if (id == kNoValue || kind == WeightKind::trained) continue;
      const Tensor weights = graph.constant(facts_[id].constant);
      if (!weights || weights.shape().rank() < 2) continue;
      // Integer weights come from a quantiser. No shortcut for a matrix shows to the caller.
      const bool is_worth_a_look =
          is_float(weights.dtype()) && (weights.shape().rank() > 2 || scrutiny >= Scrutiny::domain);
      const WeightKind own = is_worth_a_look ? weight_kind(weights) : WeightKind::trained;
      kind = std::max(own, kind.value_or(own));
    }
    if (kind == WeightKind::trained) scrutiny = Scrutiny::none;
    const bool is_tested = scrutiny >= Scrutiny::domain;
    for (const ValueId id : node.outputs) {
      facts_[id].is_inexact = kind > WeightKind::whole;
      facts_[id].needs_direct_sums = is_tested || kind == WeightKind::whole;
      facts_[id].may_flush_denormals = !is_tested;
    }
  }
  for (const ValueId id : inputs_read(node)) {
    if (id != kNoValue) facts_[id].scrutiny = std::max(facts_[id].scrutiny, scrutiny);
  }
}

void Exactness::spread_inexactness(const Graph& graph, const Node& node) {
  const std::optional<FloatRoles>& roles = node.op.float_roles();
  if (!roles || roles->flow == Flow::measures) return;
  const bool picks = roles->flow == Flow::picks || roles->flow == Flow::looks_up;
  bool any_inexact = false;
  bool any_exact = false;
  bool any_tested = false;
  for (size_t i = 0; i < inputs_read(node).size(); ++i) {
    const ValueId id = node.inputs[i];
    if (id == kNoValue || (picks && !FloatRoles::has(roles->inputs, i))) continue;
    const Tensor constant = graph.constant(id);
    if (!constant) {
      (facts_[id].is_inexact ? any_inexact : any_exact) = true;
      any_tested |= is_tested(id);
    } else if (is_tested(id) && is_float(constant.dtype())) {
      any_inexact |= weight_kind(constant) == WeightKind::trained;
    }
  }
  for (const ValueId id : node.outputs) {
    Facts& facts = facts_[id];
    facts.is_inexact |= any_inexact && !(picks && any_exact);
    if (!node.op.has_flow(Flow::multiplies))
      facts.may_flush_denormals = facts.is_inexact && !any_tested && !is_tested(id);
  }
}

}  // namespace wrenlite::passes

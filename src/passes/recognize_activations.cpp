// Replaces activations that an exporter spelled out in arithmetic with one Unary node. The nodes of
// the old spelling stay for any other reader they have.

#include <cmath>
#include <limits>
#include <numbers>

#include "ops/elementwise/elementwise.h"
#include "passes/exactness.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

using dnn::Activation;
using dnn::BinaryFunction;
using dnn::UnaryFunction;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Match {
  Activation activation;
  ValueId x;
};

/// `value` as a clip of something, with infinite bounds if it is none.
Match as_clip(const Matcher& matcher, ValueId value) {
  if (const Node* clip = matcher.unary(value, UnaryFunction::clip)) {
    return {clip->op.as<ops::Unary>()->activation, clip->inputs[0]};
  }
  const Node* relu = matcher.unary(value, UnaryFunction::relu);
  return {{UnaryFunction::clip, relu ? 0 : -kInfinity, kInfinity}, relu ? relu->inputs[0] : value};
}

/// A constant of one element that float32 holds exactly.
std::optional<float> as_float(const Graph& graph, ValueId value) {
  const Tensor constant = graph.constant(value);
  if (!constant || constant.size() != 1) return std::nullopt;
  const double bound = constant.to_doubles()[0];
  return static_cast<float>(bound) == bound ? std::optional<float>(bound) : std::nullopt;
}

std::optional<Match> match_clip(const Graph& graph, const Matcher& matcher, const Node& node,
                                BinaryFunction function) {
  const size_t side = as_float(graph, node.inputs[1]) ? 1 : 0;
  const std::optional<float> scalar = as_float(graph, node.inputs[side]);
  if (!scalar) return std::nullopt;
  const float bound = *scalar;
  Match match = as_clip(matcher, node.inputs[1 - side]);
  Activation& clip = match.activation;
  if (function == BinaryFunction::max) clip.alpha = std::max(clip.alpha, bound);
  clip.beta =
      function == BinaryFunction::max ? std::max(clip.beta, bound) : std::min(clip.beta, bound);
  return match;
}

std::optional<Match> match_power(const Graph& graph, const Node& node) {
  const std::optional<float> exponent = as_float(graph, node.inputs[1]);
  if (exponent == 2) return Match{{UnaryFunction::square}, node.inputs[0]};
  if (exponent == -1) return Match{{UnaryFunction::reciprocal}, node.inputs[0]};
  return std::nullopt;
}

/// coefficient * gate as a hard sigmoid: clip(x + c, 0, top) / top, or the function itself.
std::optional<Match> match_hard_sigmoid(const Matcher& matcher, double coefficient, ValueId gate) {
  if (const Node* node = matcher.unary(gate, UnaryFunction::hard_sigmoid);
      node && coefficient == 1) {
    return Match{node->op.as<ops::Unary>()->activation, node->inputs[0]};
  }
  const Match clip = as_clip(matcher, gate);
  const float top = clip.activation.beta;
  if (clip.activation.alpha != 0 || top <= 0 || !is_about(coefficient * top, 1))
    return std::nullopt;
  const Offset shifted = matcher.offset(clip.x);
  return Match{{UnaryFunction::hard_sigmoid, 1 / top, static_cast<float>(shifted.constant / top)},
               shifted.x};
}

/// sqrt(2 / pi) * (x + 0.044715 * x^3)
bool is_gelu_tanh_argument(const Matcher& matcher, ValueId value, ValueId x) {
  const Product scaled = matcher.product(value);
  if (scaled.factors.size() != 1 || !is_about(scaled.coefficient, std::sqrt(2 / std::numbers::pi)))
    return false;
  const Node* sum = matcher.binary(scaled.factors[0], BinaryFunction::add);
  if (!sum || (sum->inputs[0] != x && sum->inputs[1] != x)) return false;
  return matcher.is_monomial(sum->inputs[sum->inputs[0] == x ? 1 : 0], 0.044715, x, 3);
}

/// coefficient * x * gate(x)
std::optional<Match> match_gated(const Matcher& matcher, double coefficient, ValueId x,
                                 ValueId gate) {
  if (const Node* sigmoid = matcher.unary(gate, UnaryFunction::sigmoid)) {
    if (coefficient == 1 && sigmoid->inputs[0] == x) return Match{{UnaryFunction::silu}, x};
  }
  if (const Node* tanh = matcher.unary(gate, UnaryFunction::tanh); tanh && coefficient == 1) {
    const Node* softplus = matcher.unary(tanh->inputs[0], UnaryFunction::softplus);
    if (softplus && softplus->inputs[0] == x) return Match{{UnaryFunction::mish}, x};
  }
  if (auto hard = match_hard_sigmoid(matcher, coefficient, gate); hard && hard->x == x) {
    hard->activation.function = UnaryFunction::hard_swish;
    return hard;
  }
  const Offset curve = matcher.offset(gate);
  if (coefficient != 0.5 || curve.constant != 1) return std::nullopt;
  if (const Node* erf = matcher.unary(curve.x, UnaryFunction::erf)) {
    if (matcher.is_monomial(erf->inputs[0], 1 / std::numbers::sqrt2, x, 1))
      return Match{{UnaryFunction::gelu}, x};
  }
  if (const Node* tanh = matcher.unary(curve.x, UnaryFunction::tanh)) {
    if (is_gelu_tanh_argument(matcher, tanh->inputs[0], x))
      return Match{{UnaryFunction::gelu_tanh}, x};
  }
  return std::nullopt;
}

std::optional<Match> match_product(const Matcher& matcher, const Node& node) {
  const auto [coefficient, factors] = matcher.product(node.outputs[0]);
  if (factors.size() == 1) return match_hard_sigmoid(matcher, coefficient, factors[0]);
  if (factors.size() != 2) return std::nullopt;
  if (factors[0] == factors[1] && coefficient == 1)
    return Match{{UnaryFunction::square}, factors[0]};
  if (auto match = match_gated(matcher, coefficient, factors[0], factors[1])) return match;
  return match_gated(matcher, coefficient, factors[1], factors[0]);
}

std::optional<Match> match(const Graph& graph, const Matcher& matcher, const Node& node,
                           BinaryFunction function) {
  const DType dtype = graph.type(node.outputs[0]).dtype;
  if (dtype != DType::f32 && dtype != DType::f64) return std::nullopt;
  if (function == BinaryFunction::pow) return match_power(graph, node);
  if (function == BinaryFunction::min || function == BinaryFunction::max)
    return match_clip(graph, matcher, node, function);
  if (dtype != DType::f32) return std::nullopt;
  switch (function) {
    case BinaryFunction::mul:
    case BinaryFunction::div: return match_product(matcher, node);
    case BinaryFunction::prelu:
      if (const auto slope = matcher.scalar(node.inputs[1])) {
        return Match{{UnaryFunction::leaky_relu, static_cast<float>(*slope)}, node.inputs[0]};
      }
      return std::nullopt;
    default: return std::nullopt;
  }
}

/// Whether the model could tell the activation from `node`, which it would replace.
bool changes_results(const Exactness& exactness, const Node& node, const Match& found) {
  const BinaryFunction function = node.op.as<ops::Binary>()->function;
  const bool regroups_factors =
      (function == BinaryFunction::mul || function == BinaryFunction::div) &&
      node.inputs != std::vector(2, found.x);
  if (!regroups_factors) return false;
  // A clip gives exact results whatever its input is.
  const bool clips = found.activation.function == UnaryFunction::hard_sigmoid ||
                     found.activation.function == UnaryFunction::hard_swish;
  return clips ? exactness.is_tested(node.outputs[0]) : exactness.must_be_exact(node.outputs[0]);
}

}  // namespace

void recognize_activations(Graph& graph) {
  const Matcher matcher(graph);
  const Exactness exactness(graph);
  for (Node& node : graph.nodes) {
    const auto* binary = node.op.as<ops::Binary>();
    if (!binary) continue;
    const std::optional<Match> found = match(graph, matcher, node, binary->function);
    // A constant of one element can still raise the rank.
    if (!found || graph.type(found->x) != graph.type(node.outputs[0])) continue;
    if (changes_results(exactness, node, *found)) continue;
    node.op = ops::Unary{found->activation};
    node.inputs = {found->x};
  }
}

}  // namespace wrenlite::passes

// Replaces layer, RMS and instance normalisation and softmax that an exporter spelled out in
// arithmetic, and moves a scale and a bias that follow a normalisation into it.

#include "ops/elementwise/elementwise.h"
#include "ops/fused/channel_norm.h"
#include "ops/layers/normalization.h"
#include "ops/operator_kit.h"
#include "ops/reduction/reduce.h"
#include "passes/exactness.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

using dnn::BinaryFunction;
using dnn::Reduction;
using dnn::UnaryFunction;

class Recognizer {
 public:
  explicit Recognizer(const Graph& graph) : graph_(graph), matcher_(graph) {}

  std::optional<Node> match(const Node& node) const {
    std::optional<Node> found = match_softmax(node.outputs[0]);
    if (!found) found = match_normalization(node.outputs[0]);
    if (!found) found = match_affine(node);
    if (!found || graph_.type(found->inputs[0]) != graph_.type(node.outputs[0]))
      return std::nullopt;
    return Node{found->op, found->inputs, node.outputs, node.name};
  }

 private:
  struct Reduced {
    ValueId x;
    Dims axes;
  };

  /// `value` as a reduction whose axes stay with an extent of 1.
  std::optional<Reduced> as_reduction(ValueId value, Reduction reduction) const {
    const Node* node = matcher_.producer(value);
    const auto* op = node != nullptr ? node->op.as<ops::Reduce>() : nullptr;
    const Tensor axes = op != nullptr ? graph_.constant(node->input(1)) : Tensor();
    if (!axes || axes.size() == 0 || op->reduction != reduction || !op->keep_dims)
      return std::nullopt;
    return Reduced{node->inputs[0],
                   ops::resolve_axes(Dims(axes.to_ints()), graph_.type(value).shape.rank())};
  }

  /// x, if `value` is x less its reduction along `axes`; else `value`.
  ValueId without_shift(ValueId value, Reduction reduction, const Dims& axes) const {
    const Node* sub = matcher_.binary(value, BinaryFunction::sub);
    const auto shift = sub != nullptr ? as_reduction(sub->inputs[1], reduction) : std::nullopt;
    return shift && shift->x == sub->inputs[0] && shift->axes == axes ? shift->x : value;
  }

  /// `value` as a numerator and a denominator.
  std::optional<std::pair<ValueId, ValueId>> as_quotient(ValueId value) const {
    if (const Node* div = matcher_.binary(value, BinaryFunction::div))
      return std::pair(div->inputs[0], div->inputs[1]);
    const Node* mul = matcher_.binary(value, BinaryFunction::mul);
    for (size_t side = 0; mul != nullptr && side < 2; ++side) {
      const ValueId factor = mul->inputs[side];
      const Node* inverse = matcher_.unary(factor, UnaryFunction::reciprocal);
      if (const Node* div = matcher_.binary(factor, BinaryFunction::div);
          div && matcher_.scalar(div->inputs[0]) == 1)
        inverse = div;
      if (inverse != nullptr) return std::pair(mul->inputs[1 - side], inverse->inputs.back());
    }
    return std::nullopt;
  }

  std::optional<Node> match_softmax(ValueId value) const {
    const auto quotient = as_quotient(value);
    const Node* exp = quotient ? matcher_.unary(quotient->first, UnaryFunction::exp) : nullptr;
    const auto sum = exp != nullptr ? as_reduction(quotient->second, Reduction::sum) : std::nullopt;
    if (!sum || sum->x != quotient->first || sum->axes.rank() != 1) return std::nullopt;
    return Node{ops::Softmax{sum->axes[0]},
                {without_shift(exp->inputs[0], Reduction::max, sum->axes)}};
  }

  /// c / sqrt(mean(c * c) + epsilon), where c is x or x - mean(x).
  std::optional<Node> match_normalization(ValueId value) const {
    const auto quotient = as_quotient(value);
    const Node* root = quotient ? matcher_.unary(quotient->second, UnaryFunction::sqrt) : nullptr;
    if (root == nullptr) return std::nullopt;
    const Offset padded = matcher_.offset(root->inputs[0]);
    const auto variance = as_reduction(padded.x, Reduction::mean);
    const Node* square = variance ? matcher_.unary(variance->x, UnaryFunction::square) : nullptr;
    if (square == nullptr) return std::nullopt;
    const ValueId x = without_shift(quotient->first, Reduction::mean, variance->axes);
    const bool is_centred = x != quotient->first;
    // Some exporters subtract the mean twice over, once for each use.
    const ValueId squared = without_shift(square->inputs[0], Reduction::mean, variance->axes);
    if (squared != x || is_centred != (squared != square->inputs[0])) return std::nullopt;
    const Dims& axes = variance->axes;
    const ops::Normalize norm{axes[0], static_cast<float>(padded.constant), is_centred};
    const int rank = graph_.type(value).shape.rank();
    const bool is_of_instances =
        is_centred && axes == Dims::iota(rank).slice(std::min(2, rank), rank);
    if (axes == Dims{rank - 1} || is_of_instances) return Node{norm, {x}};
    // A convolution's channels are innermost in memory.
    if (axes == Dims{1} && rank >= 4) return Node{ops::NormalizeChannels{.norm = norm}, {x}};
    return std::nullopt;
  }

  std::optional<Node> match_affine(const Node& node) const {
    const bool is_scale = matcher_.binary(node.outputs[0], BinaryFunction::mul) != nullptr;
    if (!is_scale && !matcher_.binary(node.outputs[0], BinaryFunction::add)) return std::nullopt;
    const size_t side = graph_.constant(node.inputs[1]) ? 1 : 0;
    const Tensor constant = graph_.constant(node.inputs[side]);
    const ValueId normalized = node.inputs[1 - side];
    const Node* source = matcher_.producer(normalized);
    if (!source || !constant || !matcher_.has_one_reader(normalized)) return std::nullopt;
    const Shape& shape = graph_.type(normalized).shape;
    const auto* op = source->op.as<ops::Normalize>();
    const bool is_of_rows = op != nullptr && shape.resolve_axis(op->axis) == shape.rank() - 1;
    if (!is_of_rows && !source->op.as<ops::NormalizeChannels>()) return std::nullopt;
    const int axis = is_of_rows ? shape.rank() - 1 : 1;
    const int own_axis = axis + constant.shape().rank() - shape.rank();
    if (own_axis < 0 || constant.size() != shape[axis] ||
        constant.shape()[own_axis] != shape[axis] || source->input(2) != kNoValue ||
        (is_scale && source->input(1) != kNoValue)) {
      return std::nullopt;
    }
    Node result = *source;
    result.set_input(is_scale ? 1 : 2, node.inputs[side]);
    return result;
  }

  const Graph& graph_;
  Matcher matcher_;
};

/// Returns whether it left a formula because the model could tell, and replaced another.
bool recognize_once(Graph& graph) {
  const Recognizer recognizer(graph);
  const Exactness exactness(graph);
  bool has_left = false;
  bool has_replaced = false;
  for (Node& node : graph.nodes) {
    if (!node.op.as<ops::Binary>() || graph.type(node.outputs[0]).dtype != DType::f32) continue;
    std::optional<Node> found = recognizer.match(node);
    if (!found) continue;
    if (exactness.must_be_exact(node.outputs[0])) {
      has_left = true;
    } else {
      node = std::move(*found);
      has_replaced = true;
    }
  }
  return has_left && has_replaced;
}

}  // namespace

void recognize_normalizations(Graph& graph) {
  if (!recognize_once(graph)) return;
  // What could tell may have been the divisor of a later formula, which is now gone.
  graph.remove_dead_code();
  recognize_once(graph);
}

}  // namespace wrenlite::passes

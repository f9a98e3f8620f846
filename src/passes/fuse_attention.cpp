// Finds matmul(softmax(matmul(q, k) * scale + mask), v), wherever the exporter put the scale, and
// with or without a step that turns the NaN of wholly masked rows into zeros.

#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/fused/fused.h"
#include "ops/layers/matmul.h"
#include "ops/layers/normalization.h"
#include "passes/exactness.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

using dnn::BinaryFunction;

bool is_plain_product(const Node* node) {
  const auto* op = node != nullptr ? node->op.as<ops::MatMul>() : nullptr;
  return op != nullptr && !op->transpose_b && op->activation.is_identity() &&
         node->input(2) == kNoValue && node->input(3) == kNoValue;
}

class AttentionFinder {
 public:
  explicit AttentionFinder(const Graph& graph) : graph_(graph), matcher_(graph) {}

  std::optional<Node> match(const Node& last) {
    if (!is_plain_product(&last) || graph_.type(last.outputs[0]).dtype != DType::f32)
      return std::nullopt;
    ops::FusedAttention op;
    const ValueId shares = without_nan_guard(last.inputs[0]);
    op.zeroes_nan = shares != last.inputs[0];
    const Node* softmax = matcher_.producer(shares);
    const auto* attributes = softmax != nullptr ? softmax->op.as<ops::Softmax>() : nullptr;
    const Shape& shape = graph_.type(shares).shape;
    if (!attributes || attributes->logarithm ||
        shape.resolve_axis(attributes->axis) != shape.rank() - 1 || shape.contains(0) ||
        !matcher_.has_one_reader(last.inputs[0]) || !matcher_.has_one_reader(softmax->inputs[0])) {
      return std::nullopt;
    }

    std::vector<std::pair<ValueId, ValueId>> candidates = {{softmax->inputs[0], kNoValue}};
    if (const Node* add = matcher_.binary(softmax->inputs[0], BinaryFunction::add)) {
      candidates = {{add->inputs[0], add->inputs[1]}, {add->inputs[1], add->inputs[0]}};
    }
    for (const auto& [scaled_scores, mask] : candidates) {
      double scale = 1;
      const ValueId scores = unscaled(scaled_scores, scale);
      const Node* first = matcher_.producer(scores);
      if (!is_plain_product(first) || !matcher_.has_one_reader(scores) ||
          graph_.type(scores).shape != shape || graph_.type(first->inputs[0]).shape.back() == 0 ||
          (mask != kNoValue && !spans_keys(mask, shape))) {
        continue;
      }
      const ValueId q = unscaled(first->inputs[0], scale);
      const ValueId k = unscaled(first->inputs[1], scale);
      op.scale = static_cast<float>(scale);
      return Node{op, {q, k, last.inputs[1], mask}, last.outputs, last.name};
    }
    return std::nullopt;
  }

 private:
  bool spans_keys(ValueId mask, const Shape& scores) const {
    const Shape& shape = graph_.type(mask).shape;
    return shape.rank() > 0 && shape.back() == scores.back();
  }

  /// x, if `value` is where(x != x, 0, x).
  ValueId without_nan_guard(ValueId value) const {
    const Node* where = matcher_.producer(value);
    if (!where || !where->op.as<ops::Where>() || matcher_.scalar(where->inputs[1]) != 0)
      return value;
    const ValueId x = where->inputs[2];
    const Node* test = matcher_.binary(where->inputs[0], BinaryFunction::not_equal);
    return test && test->inputs == std::vector{x, x} && graph_.type(x) == graph_.type(value)
               ? x
               : value;
  }

  /// x, if `value` is x times a scalar, which goes into `scale`.
  ValueId unscaled(ValueId value, double& scale) const {
    const Product product = matcher_.product(value);
    if (product.factors.size() != 1 || graph_.type(product.factors[0]) != graph_.type(value))
      return value;
    scale *= product.coefficient;
    return product.factors[0];
  }

  const Graph& graph_;
  Matcher matcher_;
};

}  // namespace

void fuse_attention(Graph& graph) {
  AttentionFinder finder(graph);
  const Exactness exactness(graph);
  for (Node& node : graph.nodes) {
    if (exactness.must_be_exact(node.outputs[0])) continue;
    if (std::optional<Node> fused = finder.match(node)) node = std::move(*fused);
  }
}

}  // namespace wrenlite::passes

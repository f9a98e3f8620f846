#include "formats/onnx/rules/ml_scores.h"

#include <cmath>
#include <numbers>

#include "formats/onnx/rules/common.h"
#include "ops/reduction/ranking.h"

namespace wrenlite::formats::onnx {
namespace {

/// With Winitzki's approximation of the inverse of erf, as in ONNX's reference and ONNX Runtime.
Var probit(Var p) {
  using enum UnaryFunction;
  constexpr double kShape = 0.147;
  const Var x = p * 2 - 1;
  const Var logarithm = unary(log, (1 - x) * (x + 1));
  const Var middle = logarithm * 0.5 + 2 / (3.14159 * kShape);
  const Var root = unary(sqrt, unary(square, middle) - logarithm / kShape);
  return unary(sign, x) * unary(sqrt, root - middle) * std::numbers::sqrt2;
}

/// Scores of 0 stay so, and the others share the whole probability.
Var softmax_of_nonzero(Var scores) {
  const Var is_zero = binary(BinaryFunction::less_equal, unary(UnaryFunction::abs, scores),
                             scalar_like(scores, 1e-7));
  return softmax(where(is_zero, scalar_like(scores, -HUGE_VAL), scores), -1);
}

}  // namespace

Var as_rows(Var x) { return broadcast_to(x, {1, 1}); }

PostTransform read_post_transform(NodeReader& n) {
  return n.choice("post_transform", PostTransform::none,
                  {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

Var transform_scores(Var scores, int64_t columns, PostTransform transform) {
  if (transform == PostTransform::probit) return probit(scores);
  if (transform == PostTransform::none || columns == 1) return scores;
  if (transform == PostTransform::logistic) return unary(UnaryFunction::sigmoid, scores);
  return transform == PostTransform::softmax ? softmax(scores, -1) : softmax_of_nonzero(scores);
}

Var scores_of_two_classes(Var score, bool is_probability, PostTransform transform) {
  const bool is_logit = transform == PostTransform::logistic;
  const Var both = concat({is_probability && !is_logit ? 1 - score : -score, score}, 1);
  return transform_scores(both, is_logit ? 2 : 1, transform);
}

Classes::Classes(NodeReader& n, std::string_view integers_name) {
  const proto::Names texts = n.texts("classlabels_strings");
  const std::vector<int64_t> integers = n.integers(integers_name);
  require(texts.empty() != integers.empty(), "it needs one list of class labels");
  labels_ = texts.empty() ? vector_of(n, integers) : n.scope().constant(texts);
}

Operand Classes::at(Var positions) const {
  return {gather(labels_.tensor, positions, 0), labels_.texts};
}

Operand Classes::of_highest(Var scores) const {
  return at(scores.builder().add(ops::ArgExtreme{.axis = 1, .keep_dims = false}, {scores}));
}

Operand Classes::by_threshold(Var score, double threshold) const {
  const Var is_above = binary(BinaryFunction::less, scalar_like(score, threshold), score);
  return at(cast(squeeze(is_above, {1}), DType::i64));
}

}  // namespace wrenlite::formats::onnx

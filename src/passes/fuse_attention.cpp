// Finds matmul(softmax(matmul(q, k) * scale + mask), v) as exporters spell it: with the scale
// anywhere, a Where before or after the mask, keys and values that are repeated for groups of
// heads, and a step that turns the NaN of wholly masked rows into zeros.

#include "ops/elementwise/elementwise.h"
#include "ops/fused/attention.h"
#include "ops/layers/matmul.h"
#include "ops/layers/normalization.h"
#include "ops/shape/reshape.h"
#include "ops/shape/view.h"
#include "passes/exactness.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

using dnn::BinaryFunction;
using enum ops::FusedAttention::Input;

const ops::MatMul* as_plain_product(const Node* node) {
  const auto* op = node != nullptr ? node->op.as<ops::MatMul>() : nullptr;
  return op != nullptr && op->activation.is_identity() && node->input(2) == kNoValue &&
                 node->input(3) == kNoValue
             ? op
             : nullptr;
}

Shape without_leading_ones(Shape shape) {
  while (shape.rank() > 2 && shape[0] == 1) shape.erase(0);
  return shape;
}

/// A fused node, as far as it has been matched.
struct AttentionMatch {
  ops::FusedAttention op;
  std::vector<ValueId> inputs = std::vector<ValueId>(kFlags + 1, kNoValue);
  double scale = 1;
};

class AttentionFinder {
 public:
  explicit AttentionFinder(Graph& graph) : graph_(graph), matcher_(graph) {}

  std::optional<Node> match(const Node& last) {
    const ops::MatMul* product = as_plain_product(&last);
    if (!product || product->transpose_b || graph_.type(last.outputs[0]).dtype != DType::f32 ||
        !matcher_.has_one_reader(last.inputs[0])) {
      return std::nullopt;
    }
    const ValueId guarded = unreshaped(last.inputs[0]);
    const ValueId shares = without_nan_guard(guarded);
    const ValueId scores = softmax_argument(shares);
    scores_ = shape(last.inputs[0]);
    if (scores == kNoValue || scores_.contains(0)) return std::nullopt;

    AttentionMatch start;
    start.op.rules.zeroes_nan = shares != guarded;
    start.inputs[kValues] = last.inputs[1];
    std::optional<AttentionMatch> found = match_scores(scores, start);
    if (!found) return std::nullopt;
    found->op.rules.scale = static_cast<float>(found->scale);
    share_repeated_heads(*found);
    return Node{found->op, found->inputs, last.outputs, last.name};
  }

 private:
  const Shape& shape(ValueId value) const { return graph_.type(value).shape; }

  /// x, if `shares` is its softmax along the last axis. Before opset 13, that is on a matrix.
  ValueId softmax_argument(ValueId shares) {
    const Node* unflatten = matcher_.producer<ops::Reshape>(shares);
    const Node* softmax =
        matcher_.producer<ops::Softmax>(unflatten ? unflatten->inputs[0] : shares);
    if (softmax == nullptr) return kNoValue;
    const ValueId rows = softmax->inputs[0];
    const auto* op = softmax->op.as<ops::Softmax>();
    if (op->logarithm || shape(rows).resolve_axis(op->axis) != shape(rows).rank() - 1)
      return kNoValue;
    if (unflatten == nullptr) return rows;

    const Node* flatten = matcher_.producer<ops::Reshape>(rows);
    if (flatten == nullptr || !matcher_.has_one_reader(rows) ||
        !matcher_.has_one_reader(softmax->outputs[0]))
      return kNoValue;
    const ValueId x = flatten->inputs[0];
    if (shape(x) != shape(shares) || shape(x).back() != shape(rows).back()) return kNoValue;
    for (int axis = 0; axis < shape(x).rank(); ++axis)
      graph_.rely_on_equal_extents(x, axis, shares, axis);
    graph_.rely_on_equal_extents(x, -1, rows, -1);
    return x;
  }

  /// Walks back through the mask and the Where, to the product.
  std::optional<AttentionMatch> match_scores(ValueId value, AttentionMatch match) {
    value = unreshaped(value);
    if (!matcher_.has_one_reader(value) ||
        without_leading_ones(shape(value)) != without_leading_ones(scores_))
      return std::nullopt;
    const Node* add =
        match.inputs[kMask] == kNoValue ? matcher_.binary(value, BinaryFunction::add) : nullptr;
    for (size_t side = 0; add != nullptr && side < 2; ++side) {
      match.inputs[kMask] = add->inputs[1 - side];
      match.op.rules.fills_last = match.inputs[kFlags] != kNoValue;
      if (!spans_keys(match.inputs[kMask])) continue;
      if (auto found = match_scores(add->inputs[side], match)) return found;
    }
    if (add != nullptr) return std::nullopt;

    const Node* where =
        match.inputs[kFlags] == kNoValue ? matcher_.producer<ops::Where>(value) : nullptr;
    for (size_t side = 1; where != nullptr && side <= 2; ++side) {
      const std::optional<double> fill = matcher_.scalar(where->inputs[side]);
      if (!fill || !spans_keys(where->inputs[0])) continue;
      match.inputs[kFlags] = where->inputs[0];
      match.op.rules.fill = static_cast<float>(*fill);
      match.op.rules.fills_if = side == 1;
      return match_scores(where->inputs[3 - side], match);
    }
    return match_product(value, match);
  }

  std::optional<AttentionMatch> match_product(ValueId scaled, AttentionMatch match) {
    const ValueId scores = unreshaped(unscaled(scaled, match.scale));
    const Node* node = matcher_.producer(scores);
    const ops::MatMul* product = as_plain_product(node);
    if (!product || !matcher_.has_one_reader(scores) || shape(scores) != scores_ ||
        shape(node->inputs[0]).back() == 0)
      return std::nullopt;
    match.inputs[kQueries] = unscaled(node->inputs[0], match.scale);
    const ValueId keys = unscaled(node->inputs[1], match.scale);
    const ValueId by_row = untransposed(keys);
    match.op.transpose_keys = product->transpose_b != (by_row != keys);
    match.inputs[kKeys] = unscaled(by_row, match.scale);
    return match;
  }

  bool spans_keys(ValueId mask) const {
    return shape(mask).rank() > 0 && shape(mask).back() == scores_.back();
  }

  /// x, if `value` is x with more or fewer leading axes of extent 1, and all that reads it.
  ValueId unreshaped(ValueId value) {
    const Node* reshape = matcher_.producer<ops::Reshape>(value);
    if (reshape == nullptr || !matcher_.has_one_reader(value) ||
        !matcher_.has_one_reader(reshape->inputs[0]))
      return value;
    const ValueId x = reshape->inputs[0];
    if (shape(x).rank() < 2 || without_leading_ones(shape(x)) != without_leading_ones(shape(value)))
      return value;
    for (int axis = -without_leading_ones(shape(x)).rank(); axis < 0; ++axis)
      graph_.rely_on_equal_extents(x, axis, value, axis);
    return unreshaped(x);
  }

  /// x, if `value` is x with its last two axes swapped, perhaps while the others are merged.
  ValueId untransposed(ValueId value) {
    const Node* split = matcher_.producer<ops::Reshape>(value);
    const Node* transpose = matcher_.producer<ops::Transpose>(split ? split->inputs[0] : value);
    if (transpose == nullptr) return value;
    const int rank = shape(transpose->inputs[0]).rank();
    Dims swap = Dims::iota(rank);
    if (rank >= 2) std::swap(swap[rank - 1], swap[rank - 2]);
    if (rank < 2 || transpose->op.as<ops::Transpose>()->permutation != swap) return value;
    if (split == nullptr) return transpose->inputs[0];

    const Node* merge = matcher_.producer<ops::Reshape>(transpose->inputs[0]);
    if (merge == nullptr || rank != 3 || shape(value).rank() != 4) return value;
    const ValueId x = merge->inputs[0];
    const ValueId merged = merge->outputs[0];
    if (shape(x) != shape(value).permuted({0, 1, 3, 2}) ||
        shape(x).slice(2, 4) != shape(merged).slice(1, 3))
      return value;
    for (const int axis : {0, 1, 2, 3})
      graph_.rely_on_equal_extents(x, axis, value, axis < 2 ? axis : 5 - axis);
    for (const int axis : {-1, -2}) graph_.rely_on_equal_extents(x, axis, merged, axis);
    return x;
  }

  /// x {batch, groups, rows, columns}, if `value` repeats each of its heads.
  ValueId unrepeated(ValueId value) {
    const Node* merge = matcher_.producer<ops::Reshape>(value);
    const Node* expand = merge ? matcher_.producer<ops::Expand>(merge->inputs[0]) : nullptr;
    if (expand == nullptr || shape(value).rank() != 4 || shape(expand->outputs[0]).rank() != 5)
      return value;
    ValueId single = expand->inputs[0];
    // Slices of whole axes come from indexing with colons.
    while (const Node* slice = matcher_.producer<ops::Slice>(single)) {
      if (slice->input(4) != kNoValue &&
          graph_.constant(slice->inputs[4]).to_ints() != std::vector<int64_t>{1})
        break;
      if (shape(slice->inputs[0]) != shape(single)) break;
      single = slice->inputs[0];
    }
    const Node* unsqueeze = matcher_.producer<ops::Reshape>(single);
    if (unsqueeze == nullptr || shape(unsqueeze->inputs[0]).rank() != 4) return value;
    const ValueId x = unsqueeze->inputs[0];
    const Shape& from = shape(x);
    const int64_t repeats = shape(expand->outputs[0])[2];
    if (shape(single) != Shape{from[0], from[1], 1, from[2], from[3]} ||
        shape(expand->outputs[0]) != Shape{from[0], from[1], repeats, from[2], from[3]} ||
        shape(value) != Shape{from[0], from[1] * repeats, from[2], from[3]}) {
      return value;
    }
    for (const int axis : {0, -1, -2}) {
      graph_.rely_on_equal_extents(x, axis, single, axis);
      graph_.rely_on_equal_extents(x, axis, value, axis);
    }
    graph_.rely_on_extent(x, 1);
    return x;
  }

  void share_repeated_heads(AttentionMatch& match) {
    const ValueId keys = unrepeated(match.inputs[kKeys]);
    const ValueId values = unrepeated(match.inputs[kValues]);
    if (keys == match.inputs[kKeys] || values == match.inputs[kValues] || scores_.rank() != 4 ||
        shape(keys)[1] != shape(values)[1] ||
        shape(match.inputs[kQueries]).slice(0, 2) != scores_.slice(0, 2) ||
        shape(match.inputs[kQueries]).rank() != 4) {
      return;
    }
    match.inputs[kKeys] = keys;
    match.inputs[kValues] = values;
  }

  /// x, if `value` is where(x != x, 0, x).
  ValueId without_nan_guard(ValueId value) const {
    const Node* where = matcher_.producer<ops::Where>(value);
    if (!where || matcher_.scalar(where->inputs[1]) != 0) return value;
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

  Graph& graph_;
  Matcher matcher_;
  /// As the last product takes them.
  Shape scores_;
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

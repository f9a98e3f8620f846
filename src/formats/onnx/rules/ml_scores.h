#pragma once

#include "formats/onnx/node_reader.h"

/// What the models of ai.onnx.ml share. Scores are {rows, classes or targets}.
namespace wrenlite::formats::onnx {

/// In the order of TreeEnsemble's numbers.
enum class PostTransform : uint8_t { none, softmax, logistic, softmax_zero, probit };

/// x, or one row if it is a vector.
Var as_rows(Var x);

PostTransform read_post_transform(NodeReader& n);
/// As in ONNX Runtime, only the probit applies to a single column.
Var transform_scores(Var scores, int64_t columns, PostTransform transform);
/// The scores of both classes from that of the second, which is a margin or a probability.
Var scores_of_two_classes(Var score, bool is_probability, PostTransform transform);

/// A classifier's labels, from the attribute classlabels_strings or from that for integers.
class Classes {
 public:
  Classes(NodeReader& n, std::string_view integers_name);

  int64_t count() const { return labels_.tensor.constant().size(); }
  /// The labels at these positions.
  Operand at(Var positions) const;
  Operand of_highest(Var scores) const;
  /// The second label where a score {rows, 1} is above the threshold, and else the first.
  Operand by_threshold(Var score, double threshold) const;

 private:
  Operand labels_;
};

}  // namespace wrenlite::formats::onnx

#pragma once

#include <map>
#include <span>
#include <vector>

#include "ops/classical/forest.h"

namespace wrenlite::formats::onnx {

/// Makes the constants of an ops::Forest, from the leaves up. A subtree is its top node, as a
/// value, and may be used in several places at the cost of that one node.
class ForestBuilder {
 public:
  using Subtree = dnn::TreeNode;

  /// There must be at least one weight. Their `has_more` is set here.
  Subtree leaf(std::span<const dnn::LeafWeight> weights);
  /// Keys up to `threshold` go to `low`.
  Subtree split(const dnn::TreeColumn& column, dnn::TreeKey threshold, Subtree low, Subtree high);
  /// A binary search, which leads to found(i) for the first of the `keys` that is the row's.
  Subtree search(const dnn::TreeColumn& column, std::span<const dnn::TreeKey> keys,
                 FunctionRef<Subtree(int64_t)> found, Subtree otherwise);

  /// Adds the operator, with these trees.
  Var finish(ops::Forest op, std::span<const Subtree> roots, Var x);

 private:
  void place(Subtree node);

  std::vector<dnn::TreeNode> nodes_;
  std::vector<dnn::LeafWeight> weights_;
  std::vector<dnn::TreeColumn> columns_;
  /// By twice the feature, plus `missing_is_high`.
  std::map<int64_t, int64_t> column_numbers_;
};

/// The indices of the keys in ascending order of those, with equal ones in their own order.
std::vector<int64_t> ascending_order(std::span<const dnn::TreeKey> keys);

}  // namespace wrenlite::formats::onnx

#include "dnn/core/forest.h"

#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {
namespace {

TreeKey key_in(const ForestProblem& p, const Frame& frame, int64_t row, const TreeColumn& column) {
  const int64_t at = row * p.features + column.feature;
  if (p.dtype == DType::i64) return tree_key(frame.in<int64_t>(0)[at]);
  const double x = p.dtype == DType::f32 ? frame.in<float>(0)[at] : frame.in<double>(0)[at];
  if (!std::isnan(x)) return tree_key(x);
  return column.missing_is_high != 0 ? kHighestKey : kLowestKey;
}

const LeafWeight* find_weights(const ForestProblem& p, const Frame& frame, int64_t row,
                               int64_t tree) {
  checkpoint();
  const auto* nodes = frame.in<TreeNode>(ForestProblem::kNodes);
  const TreeNode* node = nodes + p.nodes - p.trees + tree;
  while (!node->is_leaf()) {
    const TreeColumn& column = frame.in<TreeColumn>(ForestProblem::kColumns)[node->column - 1];
    node = nodes + node->next + (key_in(p, frame, row, column) > node->threshold ? 1 : 0);
  }
  return frame.in<LeafWeight>(ForestProblem::kWeights) + node->threshold;
}

template <class T>
void aggregate_leaves(const ForestProblem& p, const Frame& frame) {
  std::fill_n(frame.out<T>(0), p.rows * p.targets, p.aggregate == TreeAggregate::sum ? 0 : NAN);
  for (int64_t row = 0; row < p.rows; ++row) {
    for (int64_t tree = 0; tree < p.trees; ++tree) {
      const LeafWeight* weight = find_weights(p, frame, row, tree);
      do {
        T& y = frame.out<T>(0)[row * p.targets + weight->target];
        const auto value = static_cast<T>(weight->value);
        y = p.aggregate == TreeAggregate::sum   ? y + value
            : p.aggregate == TreeAggregate::min ? std::fmin(y, value)
                                                : std::fmax(y, value);
      } while (weight++->has_more != 0);
    }
  }
}

}  // namespace

Kernel ReferenceMathKernels::forest(const ForestProblem& p, int) const {
  require_selected<"operator", "Forest">();
  const auto run = p.dtype == DType::f32 ? aggregate_leaves<float> : aggregate_leaves<double>;
  return {[run, p](const Frame& frame) { run(p, frame); }};
}

}  // namespace wrenlite::dnn

#pragma once

#include <unordered_map>

#include "graph/graph.h"

namespace wrenlite {

/// What each node's expansion folded in the last plan. So an operator that transforms its weights
/// keeps them, and their packed forms, when only its other inputs change shape.
class FoldCache {
 public:
  /// The result of compute(), or the same tensors as last time. `op` is a part of `source`.
  std::vector<Tensor> fold(const Operator& source, const Operator& op,
                           const std::vector<Tensor>& inputs, size_t output_count,
                           FunctionRef<std::vector<Tensor>()> compute);
  /// Drops the results that were not asked for since the last call.
  void forget_unused();

 private:
  struct Fold {
    /// Keeps the key from being reused.
    Operator source;
    Operator op;
    std::vector<Tensor> inputs;
    std::vector<Tensor> results;
    bool is_used = true;
  };

  std::unordered_multimap<const void*, Fold> folds_;
};

/// Whether two constants, either of which may be null, are equal. Large ones must be one tensor.
bool are_same_constant(const Tensor& a, const Tensor& b);

}  // namespace wrenlite

#pragma once

#include <unordered_map>

#include "graph/builder.h"

namespace wrenlite {

/// What static inference made of each node last time, so that it redoes only those whose inputs
/// have another type or, for constants, other elements.
class InferenceCache {
 public:
  /// The size of a graph at some time.
  struct Mark {
    size_t values = 0;
    size_t nodes = 0;
  };

  class Entry {
   public:
    bool suits(const Graph& graph, const Node& node, size_t output_count) const;
    /// Appends what was recorded to `graph`, which is the builder's, and returns the outputs.
    std::vector<Var> replay(Builder& builder, Graph& graph, const Node& node) const;

    void start_recording();
    /// Keeps what `graph` has gained since `start` as the result of `node`.
    void record(const Graph& graph, const Mark& start, const Node& node,
                const std::vector<Var>& outputs);

    /// The result of compute(), or the same tensors as last time. So an operator that transforms
    /// its weights keeps them, and their packed forms, when only its other inputs change shape.
    std::vector<Tensor> fold(const Operator& op, const std::vector<Tensor>& inputs,
                             size_t output_count, FunctionRef<std::vector<Tensor>()> compute);

   private:
    friend class InferenceCache;

    struct Fold {
      Operator op;
      std::vector<Tensor> inputs;
      std::vector<Tensor> results;
    };

    /// Keeps the entry's key from being reused.
    std::shared_ptr<const void> identity_;
    bool is_used_ = false;
    /// The node's inputs and then the values that it made; the ids below are indices into this.
    std::vector<Value> values_;
    std::vector<ValueId> inputs_;
    /// Empty if nothing is recorded.
    std::vector<ValueId> outputs_;
    std::vector<Node> nodes_;
    std::vector<Fold> folds_;
    std::vector<Fold> earlier_folds_;
  };

  Entry& entry_for(const Operator& op);
  /// Drops the entries that were not asked for since the last call.
  void forget_unused();

 private:
  std::unordered_map<const void*, Entry> entries_;
};

}  // namespace wrenlite

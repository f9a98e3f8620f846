#pragma once

#include "graph/builder.h"

namespace wrenlite {

/// An input of a subgraph, during static inference of the node that holds it.
struct SubgraphInput {
  TensorType type;
  /// The value outside that it always equals, if there is one.
  Var source;
  /// Whether it stays an input even if its source is a constant, unless its value is asked for.
  bool is_opaque = false;
};

/// The builder that static inference runs in. Operators reach it through their contexts.
class InferringBuilder : public Builder {
 public:
  virtual Tensor value_of(ValueId value) = 0;
  virtual bool allows_fused_operators() const = 0;
  virtual Graph specialize_subgraph(const Graph& graph, std::span<const SubgraphInput> inputs) = 0;
};

/// A node's inputs during static inference. Errors thrown from here gain the node's name.
class NodeInputs {
 public:
  NodeInputs(InferringBuilder& builder, std::span<const ValueId> inputs, size_t output_count)
      : builder_(builder), inputs_(inputs), output_count_(output_count) {}

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return output_count_; }
  bool has_input(size_t index) const {
    return index < inputs_.size() && inputs_[index] != kNoValue;
  }

  /// The elements of an input that a shape depends on. If they come from data, this call does not
  /// return: the node and all that follows from it are planned later, when they have been computed.
  Tensor value(size_t index) const { return builder_.value_of(var(index).id()); }
  std::vector<int64_t> ints(size_t index) const { return value(index).to_ints(); }
  Dims dims(size_t index) const { return value(index).to_dims(); }

  /// A subgraph after static inference. Its inputs whose values were used have become constants.
  /// Nodes whose shapes depend on data are left as they were, and their outputs have no types.
  Graph specialize(const Graph& subgraph, std::span<const SubgraphInput> inputs) const {
    return builder_.specialize_subgraph(subgraph, inputs);
  }

  Var var(size_t index) const {
    require(has_input(index), "input {} is missing", index);
    return {builder_, inputs_[index]};
  }

 protected:
  InferringBuilder& builder_;

 private:
  std::span<const ValueId> inputs_;
  size_t output_count_;
};

/// What a composite operator builds its replacement from. The inputs' types are known, and so is
/// that of each value it makes, unless its shape depends on data.
class ExpandContext : public NodeInputs {
 public:
  using NodeInputs::NodeInputs;

  Builder& builder() const { return builder_; }
  /// Whether the expansion may use ops/fused, which has neither gradients nor all GPU kernels.
  bool allows_fused_operators() const { return builder_.allows_fused_operators(); }
  Var input(size_t index) const { return var(index); }
  Var optional_input(size_t index) const { return has_input(index) ? var(index) : Var(); }

  std::vector<Var> inputs(size_t first = 0) const {
    std::vector<Var> all;
    for (size_t i = first; i < input_count(); ++i) all.push_back(optional_input(i));
    return all;
  }
};

class InferContext : public NodeInputs {
 public:
  struct Output {
    bool is_set = false;
    std::optional<TensorType> type;
  };

  using NodeInputs::NodeInputs;

  TensorType input(size_t index) const { return var(index).type(); }

  /// As input(), but an Error unless the element type is `dtype`.
  TensorType input(size_t index, DType dtype) const {
    const TensorType type = input(index);
    require(type.dtype == dtype, "input {} must be {}, not {}", index, dtype, type.dtype);
    return type;
  }

  /// Outputs past output_count() are not wanted; the kernel finds null pointers for them.
  void set_output(size_t index, const TensorType& type) {
    type.bytes();
    if (index < outputs_.size()) outputs_[index] = {true, type};
  }

  /// For an output whose shape only the kernel can find; see Frame::dynamic_out().
  void set_dynamic_output(size_t index) {
    if (index < outputs_.size()) outputs_[index] = {true, std::nullopt};
  }

  std::span<const Output> outputs() const { return outputs_; }

 private:
  PooledVector<Output> outputs_{output_count()};
};

}  // namespace wrenlite

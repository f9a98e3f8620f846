#pragma once

#include "graph/builder.h"

namespace wrenlite {

/// A node's inputs during static inference. Errors thrown from here gain the node's name.
class NodeInputs {
 public:
  NodeInputs(Builder& builder, const Node& node, size_t output_count,
             FunctionRef<Tensor(ValueId)> resolve)
      : builder_(builder), node_(node), output_count_(output_count), resolve_(resolve) {}

  size_t input_count() const { return node_.inputs.size(); }
  size_t output_count() const { return output_count_; }
  bool has_input(size_t index) const { return node_.input(index) != kNoValue; }

  /// The elements of an input that a shape depends on. If they come from data, this call does not
  /// return: the node and all that follows from it are planned later, when they have been computed.
  Tensor value(size_t index) const { return resolve_(var(index).id()); }
  std::vector<int64_t> ints(size_t index) const { return value(index).to_ints(); }
  Dims dims(size_t index) const { return Dims(ints(index)); }

 protected:
  Var var(size_t index) const {
    require(has_input(index), "input {} is missing", index);
    return {builder_, node_.inputs[index]};
  }

  Builder& builder_;

 private:
  const Node& node_;
  size_t output_count_;
  FunctionRef<Tensor(ValueId)> resolve_;
};

/// What a composite operator builds its replacement from. The inputs' types are known, and so is
/// that of each value it makes, unless its shape depends on data.
class ExpandContext : public NodeInputs {
 public:
  using NodeInputs::NodeInputs;

  Builder& builder() const { return builder_; }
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

  const std::vector<Output>& outputs() const { return outputs_; }

 private:
  std::vector<Output> outputs_{output_count()};
};

}  // namespace wrenlite

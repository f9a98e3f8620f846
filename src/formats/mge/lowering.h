#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/mge/variable.h"
#include "ops/expr.h"

namespace wrenlite::formats::mge {

/// One stored operator on its way into the graph: its inputs, its parameters, and its outputs so
/// far.
class Lowering {
 public:
  Lowering(Builder& builder, const StoredGraph& graph, const StoredOperator& stored,
           const ImportOptions& options, std::vector<Variable> inputs)
      : builder_(builder),
        graph_(graph),
        stored_(stored),
        options_(options),
        inputs_(std::move(inputs)) {}

  Builder& builder() const { return builder_; }
  const StoredGraph& graph() const { return graph_; }
  const StoredOperator& stored() const { return stored_; }
  const ImportOptions& options() const { return options_; }

  template <class Param>
  const Param& param() const {
    return *static_cast<const Param*>(param_with_tag(fb::ParamTraits<Param>::enum_value));
  }

  size_t input_count() const { return inputs_.size(); }
  bool has_input(size_t index) const { return index < inputs_.size(); }
  const Variable& variable(size_t index) const;
  const ElementType& type(size_t index) const { return variable(index).type; }
  /// An Error if the input is quantised.
  Var input(size_t index) const;
  std::vector<Var> inputs(size_t first) const;
  /// An input that holds extents or counts, as int64. MegEngine also takes floats for those.
  Var sizes(size_t index) const { return cast(input(index), DType::i64); }
  /// The input, dequantised if need be.
  Var real(size_t index) const { return real_values(variable(index)); }
  /// The input's elements as they are stored, for operators that only move them.
  Var raw(size_t index) const { return variable(index).var; }

  /// The type that the file asks the result to have, else `fallback`.
  ElementType output_type(const ElementType& fallback) const;

  Var add(const Operator& op, const std::vector<Var>& inputs) const;

  /// Gives the next output. Version 1 does not store how many an operator has, so a rule must give
  /// exactly those that MegEngine numbers.
  void emit(const Variable& output) { outputs_.push_back(output); }
  /// The same, for an output with the element type of input 0.
  void emit(Var output) { emit({output, type(0)}); }
  /// For outputs that only MegEngine's backward pass has a use for.
  void skip_outputs(size_t count) { outputs_.resize(outputs_.size() + count); }
  const std::vector<Variable>& outputs() const { return outputs_; }

 private:
  const void* param_with_tag(fb::Param tag) const;

  Builder& builder_;
  const StoredGraph& graph_;
  const StoredOperator& stored_;
  const ImportOptions& options_;
  std::vector<Variable> inputs_;
  std::vector<Variable> outputs_;
};

/// How one MegEngine operator, under the name it is registered with, becomes operators of ours.
struct Rule {
  std::string_view name;
  void (*lower)(Lowering& op);
};

using Rules = std::span<const Rule>;

/// A parameter's value that is not known or not supported.
template <class Enum>
[[noreturn]] void refuse(std::string_view what, Enum value, std::string_view name = "") {
  if (name.empty()) fail_unsupported("{} {} is not supported", what, static_cast<int64_t>(value));
  fail_unsupported("{} {} is not supported", what, name);
}

}  // namespace wrenlite::formats::mge

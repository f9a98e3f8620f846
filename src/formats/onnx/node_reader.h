#pragma once

#include <string>

#include "formats/onnx/scope.h"

namespace wrenlite::formats::onnx {

/// Of the node's operator, after its domain if that is not the default one.
std::string full_name(const proto::Node& node);

/// One ONNX node, as its rule sees it. It notes what the rule reads, and refuses the node if an
/// attribute or input is left over: nothing in a model can be ignored by accident.
class NodeReader {
 public:
  NodeReader(Scope& scope, const proto::Node& node);

  /// Applies the operator's rule and returns the outputs that it gave.
  std::vector<Operand> lower();

  Scope& scope() const { return scope_; }
  Builder& builder() const { return scope_.builder(); }
  /// The version of the node's domain that the model imports.
  int64_t opset() const { return opset_; }

  size_t input_count() const { return node_.inputs.size(); }
  Var input(size_t index);
  Var optional_input(size_t index);
  /// An initializer of int4 or uint4, as int8 or uint8. Absent if the input is anything else.
  Var four_bit_input(size_t index);
  /// All inputs from `first` on, absent ones too.
  std::vector<Var> inputs(size_t first = 0);
  /// An input that may be a sequence.
  Operand operand(size_t index);
  /// A tensor that may stand for strings.
  Operand labelled_input(size_t index);
  /// An input that may be anything, even a ZipMap's result.
  Operand any_operand(size_t index);

  size_t output_count() const { return node_.outputs.size(); }
  bool wants_output(size_t index) const;

  // Attributes. Those without a fallback are required.
  bool has(std::string_view name) const;
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {});
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback) != 0; }
  float real(std::string_view name, std::optional<float> fallback = {});
  std::string_view text(std::string_view name, std::optional<std::string_view> fallback = {});
  DType dtype(std::string_view name, std::optional<DType> fallback = {});
  Tensor tensor(std::string_view name);
  /// A tensor, which may be of strings, as a value of the graph.
  Operand constant(std::string_view name);
  const proto::Graph& graph(std::string_view name);
  // Lists are empty if they are not given.
  std::vector<int64_t> integers(std::string_view name);
  Dims dims(std::string_view name) { return Dims(integers(name)); }
  std::vector<float> reals(std::string_view name);
  proto::Names texts(std::string_view name);

  /// The enumerator at the position of the attribute's text in `names`; `fallback` if not given.
  template <class Enum>
  Enum choice(std::string_view name, Enum fallback, std::initializer_list<const char*> names) {
    return has(name) ? static_cast<Enum>(position(name, names)) : fallback;
  }

  /// For an attribute that cannot change the result.
  void disregard(std::string_view name);
  /// Refuses the node unless the attribute is absent or has this value.
  void expect(std::string_view name, int64_t value);

  /// An int64 list that was an attribute before `opset` and is an input since. May be absent.
  Var list_or_input(std::string_view name, size_t index, int64_t opset);

  /// The node is `op` on the same inputs, of which it has at most `max_inputs`.
  void becomes(const Operator& op, size_t max_inputs);
  /// The node is `op` on these inputs.
  void becomes(const Operator& op, const std::vector<Var>& inputs);
  /// Sets the next output.
  void gives(const Operand& output);
  void gives(Var output);

 private:
  using Type = proto::Attribute::Type;

  struct Given {
    std::string_view name;
    const proto::Attribute* value;
    bool is_read = false;
  };

  /// False unless the application has registered the operator, which then replaces any rule.
  bool lower_as_custom();
  const proto::Attribute* read(std::string_view name, Type type, bool is_required = false);
  const proto::Tensor& stored_tensor(std::string_view name);
  size_t position(std::string_view name, std::initializer_list<const char*> names);

  Scope& scope_;
  const proto::Node& node_;
  int64_t opset_ = 0;
  std::vector<Given> attributes_;
  std::vector<bool> is_input_read_;
  std::vector<Operand> outputs_;
  /// Of the inputs of an operator that moves_texts().
  Texts moved_texts_ = Texts::none;
};

}  // namespace wrenlite::formats::onnx

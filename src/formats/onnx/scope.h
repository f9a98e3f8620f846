#pragma once

#include <unordered_map>

#include "formats/onnx/proto.h"
#include "formats/onnx/text_table.h"
#include "graph/builder.h"

namespace wrenlite::formats::onnx {

/// What a name stands for. An absent input, like an empty optional, has no tensor.
struct Operand {
  Var tensor;
  /// Set for a sequence, whose elements `tensor` then holds: see ops/control/sequence.h.
  Var shapes;
  Texts texts = Texts::none;
  /// Set for what a ZipMap gives: the keys of the columns of `tensor`.
  const SharedLabels* keys = nullptr;

  Operand() = default;
  Operand(Var tensor, Var shapes = {}) : tensor(tensor), shapes(shapes) {}
  Operand(Var tensor, Texts texts) : tensor(tensor), texts(texts) {}

  bool holds_texts() const { return texts != Texts::none; }
};

/// What the nodes of a graph or function are read against.
struct Environment {
  const proto::Model& model;
  const ImportOptions& options;
  const proto::Opsets& opsets;
  std::shared_ptr<TextTable> texts = std::make_shared<TextTable>();
  /// Inside a function, the attributes that it was called with.
  std::map<std::string_view, const proto::Attribute*> arguments;
};

/// The names of one graph or function call, and the lowering of its nodes.
class Scope {
 public:
  /// A subgraph has an `outer` scope, with another builder, whose names it can read.
  Scope(const Environment& environment, Builder& builder, Scope* outer = nullptr)
      : environment_(environment), builder_(builder), outer_(outer) {}

  const Environment& environment() const { return environment_; }
  Builder& builder() const { return builder_; }

  void define(std::string_view name, const Operand& operand);
  Operand constant(const proto::Tensor& stored);
  Operand constant(const proto::Names& texts);
  Operand find(std::string_view name);
  /// An initializer of int4 or uint4, as a value of int8 or uint8. Absent for any other name.
  Var find_four_bit(std::string_view name);

  /// Adds the graph's nodes and returns its outputs. Its inputs must have been defined.
  std::vector<Operand> lower(const proto::Graph& graph);

  /// Makes a value of the outer scope available here: as a constant, or through a new input.
  Var capture(Var outer);
  /// The outer values behind the inputs that capture() has added, in order.
  const std::vector<Var>& captured() const { return captured_; }

 private:
  void lower(const proto::Node& node);
  std::vector<Operand> call(const proto::Function& function, const proto::Node& node);

  const Environment& environment_;
  Builder& builder_;
  Scope* outer_;
  std::unordered_map<std::string_view, Operand> operands_;
  /// Read on first use, so that unused ones cost nothing and errors can name a node.
  std::unordered_map<std::string_view, const proto::Tensor*> initializers_;
  std::unordered_map<std::string_view, Tensor> four_bit_bytes_;
  std::unordered_map<ValueId, Var> captures_;
  std::vector<Var> captured_;
};

/// Follows a reference to an attribute of the enclosing function. Null if that was not given.
const proto::Attribute* resolve(const proto::Attribute& attribute, const Environment& environment);

}  // namespace wrenlite::formats::onnx

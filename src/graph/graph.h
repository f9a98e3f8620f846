#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/operator.h"

namespace wrenlite {

struct Value {
  std::string name;
  /// Null unless the value is a constant.
  Tensor constant;
  /// Known for constants, and for other values once the graph is specialised (see specialize.h).
  std::optional<TensorType> type;
};

struct Node {
  Operator op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  /// The model's own name for the node that this one came from.
  std::string name;

  /// kNoValue if the input is absent.
  ValueId input(size_t index) const { return index < inputs.size() ? inputs[index] : kNoValue; }
  void set_input(size_t index, ValueId value);
};

std::string describe(const Node& node);

/// What a model says about one of its inputs or outputs. An input's element type is binding; all
/// the rest is a hint.
struct Declaration {
  std::optional<DType> dtype;
  /// An extent of -1 is left open.
  std::optional<Shape> shape;
  /// Empty, or one for each axis: what the model calls an open extent, such as "batch", or "".
  std::vector<std::string> axis_names;

  /// The type, if nothing about it is open.
  std::optional<TensorType> complete() const;
};

struct Port {
  std::string name;
  ValueId value = kNoValue;
  Declaration declared;
};

/// Nodes in an order in which they can run; each value is written once. A subgraph sees nothing of
/// its parent but its inputs.
struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// Keys and texts that the model's author stored for applications to read.
  std::vector<std::pair<std::string, std::string>> metadata;
  /// Set on a part of a model whose outputs go on to a later stage, or to a loop's next pass.
  bool is_read_on = false;

  ValueId add_value(Value value);
  ValueId add_constant(const Tensor& tensor);
  /// Null if the value is absent or not a constant.
  Tensor constant(ValueId value) const {
    return value == kNoValue ? Tensor() : values[value].constant;
  }
  const TensorType& type(ValueId value) const { return values[value].type.value(); }

  /// Drops the nodes and values that no output depends on, and renumbers the rest.
  void remove_dead_code();
};

/// Who writes and reads each value, at the time of construction.
class Uses {
 public:
  explicit Uses(const Graph& graph);

  /// The index of the node that writes the value, or -1.
  int producer(ValueId value) const { return entries_[value].producer; }
  /// The index of the node that reads the value, if it is read just once and is no output; else -1.
  int only_reader(ValueId value) const {
    return entries_[value].reads == 1 ? entries_[value].last_reader : -1;
  }

 private:
  struct Entry {
    int producer = -1;
    int last_reader = -1;
    int reads = 0;
  };

  std::vector<Entry> entries_;
};

}  // namespace wrenlite

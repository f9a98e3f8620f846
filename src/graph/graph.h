#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/operator.h"

namespace wrenlite {

/// Says how a value follows the shapes of the graph's inputs: an index of a ShapeProgram's facts.
using Origin = int32_t;
inline constexpr Origin kUntraced = -1;
/// Its type is the same for all inputs, and so are its elements if it is a constant.
inline constexpr Origin kFixed = 0;

/// A range that one extent of a value, or its size, is to stay in.
struct Bound {
  static constexpr int kBytes = -1;

  Origin origin = kFixed;
  int axis = kBytes;
  int64_t least = 0;
  int64_t most = INT64_MAX;
};

/// Two extents that are to stay equal.
struct EqualExtents {
  Origin a = kFixed;
  int a_axis = 0;
  Origin b = kFixed;
  int b_axis = 0;

  bool operator==(const EqualExtents&) const = default;
};

struct Value {
  std::string name;
  /// Null unless the value is a constant.
  Tensor constant;
  /// Known for constants, and for other values once the graph is specialised (see specialize.h).
  std::optional<TensorType> type;
  /// A pass that makes a value gives it the origin of one with the same shape.
  Origin origin = kUntraced;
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
  /// Whether it reads or writes a value whose mark is not 0.
  bool touches(std::span<const char> marks) const;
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
  /// Whether an extent is open other than the batch size, which seldom changes.
  bool has_open_length() const {
    return shape && shape->rank() > 1 && shape->slice(1, shape->rank()).contains(-1);
  }
};

/// What the numbers of an input or output stand for. Tensors hold no strings and no maps.
struct Labels {
  /// If so, the labels are the keys of a map for each row of a matrix: ONNX's ZipMap. If not, each
  /// int64 element is a position among the texts, or -1 for any other text.
  bool are_of_columns = false;
  /// One of these is empty.
  std::vector<std::string> texts;
  std::vector<int64_t> numbers;
};

struct Port {
  std::string name;
  ValueId value = kNoValue;
  Declaration declared;
  /// An input and an output with the same index here are a state: see runtime/state.h.
  std::optional<size_t> state;
  /// For an input: whether it is a constant to each plan, as an earlier stage's shapes are.
  bool is_constant = false;
  /// Null if its elements are plain numbers.
  std::shared_ptr<const Labels> labels;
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
  /// What passes have relied on, beyond what guard_rewrites() can tell from their results.
  std::vector<Bound> bounds;
  std::vector<EqualExtents> equal_extents;

  ValueId add_value(Value value);
  ValueId add_constant(const Tensor& tensor);
  /// Null if the value is absent or not a constant.
  Tensor constant(ValueId value) const {
    return value == kNoValue ? Tensor() : values[value].constant;
  }
  const TensorType& type(ValueId value) const { return values[value].type.value(); }

  /// Whether the value may be different in a plan for other shapes.
  bool varies(ValueId value) const { return values[value].origin > kFixed; }
  /// For passes: their result holds only while this extent stays as it is.
  void rely_on_extent(ValueId value, int axis);
  /// The same, while these two stay equal. Axes may count from the end.
  void rely_on_equal_extents(ValueId a, int a_axis, ValueId b, int b_axis);
  /// For passes: a test of a value's size, whose answer they then rely on.
  bool has_at_least(ValueId value, int64_t bytes);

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

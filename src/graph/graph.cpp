#include "graph/graph.h"

#include "dnn/core/budget.h"
#include "graph/limits.h"

#include <algorithm>

namespace wrenlite {

bool Operator::is_random() const {
  bool found = model_->is_random;
  model_->with_subgraphs([&](Subgraph& subgraph) {
    for (const Node& node : subgraph->nodes) found = found || node.op.is_random();
  });
  return found;
}

void Node::set_input(size_t index, ValueId value) {
  if (index >= inputs.size()) inputs.resize(index + 1, kNoValue);
  inputs[index] = value;
}

bool Node::touches(std::span<const char> marks) const {
  int found = 0;
  for (const ValueId id : inputs) found |= id != kNoValue ? marks[id] : 0;
  for (const ValueId id : outputs) found |= marks[id];
  return found != 0;
}

std::string describe(const Node& node) {
  if (node.name.empty()) return std::string(node.op.name());
  return fmt::format("node '{}' ({})", node.name, node.op.name());
}

std::optional<TensorType> Declaration::complete() const {
  if (!dtype || !shape || shape->contains(-1)) return std::nullopt;
  return TensorType{*dtype, *shape};
}

ValueId Graph::add_value(Value value) {
  // All work on graphs comes through here.
  checkpoint();
  require(std::ssize(values) < kMaxValues, "the graph grows past {} values", kMaxValues);
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

ValueId Graph::add_constant(const Tensor& tensor) {
  return add_value({.constant = tensor, .type = tensor.type()});
}

void Graph::rely_on_extent(ValueId value, int axis) {
  const int64_t extent = type(value).shape[axis];
  if (varies(value)) bounds.push_back({values[value].origin, axis, extent, extent});
}

void Graph::rely_on_equal_extents(ValueId a, int a_axis, ValueId b, int b_axis) {
  if (!varies(a) && !varies(b)) return;
  equal_extents.push_back({std::max(values[a].origin, kFixed), type(a).shape.resolve_axis(a_axis),
                           std::max(values[b].origin, kFixed), type(b).shape.resolve_axis(b_axis)});
}

bool Graph::has_at_least(ValueId value, int64_t bytes) {
  const bool has = type(value).bytes() >= bytes;
  if (varies(value))
    bounds.push_back(
        {values[value].origin, Bound::kBytes, has ? bytes : 0, has ? INT64_MAX : bytes - 1});
  return has;
}

void Graph::remove_dead_code() {
  std::vector<Value> live_values;
  std::vector<ValueId> renumbered(values.size(), kNoValue);
  const auto keep = [&](ValueId& value) {
    if (value == kNoValue) return;
    if (renumbered[value] == kNoValue) {
      renumbered[value] = static_cast<ValueId>(live_values.size());
      live_values.push_back(std::move(values[value]));
    }
    value = renumbered[value];
  };
  const auto is_wanted = [&](ValueId value) { return renumbered[value] != kNoValue; };

  for (Port& port : inputs) keep(port.value);
  for (Port& port : outputs) keep(port.value);
  std::vector<Node> live_nodes;
  for (size_t index = nodes.size(); index-- > 0;) {
    Node& node = nodes[index];
    if (std::none_of(node.outputs.begin(), node.outputs.end(), is_wanted)) continue;
    for (ValueId& value : node.outputs) keep(value);
    for (ValueId& value : node.inputs) keep(value);
    live_nodes.push_back(std::move(node));
  }
  std::reverse(live_nodes.begin(), live_nodes.end());
  nodes = std::move(live_nodes);
  values = std::move(live_values);
}

Uses::Uses(const Graph& graph) : entries_(graph.values.size()) {
  for (int index = 0; const Node& node : graph.nodes) {
    for (const ValueId value : node.outputs) entries_[value].producer = index;
    for (const ValueId value : node.inputs) {
      if (value == kNoValue) continue;
      entries_[value].last_reader = index;
      ++entries_[value].reads;
    }
    ++index;
  }
  for (const Port& port : graph.outputs) ++entries_[port.value].reads;
}

}  // namespace wrenlite

#include "passes/assign_layouts.h"

#include <algorithm>
#include <utility>

#include "graph/layout_context.h"
#include "ops/shape/view.h"

namespace wrenlite::passes {
namespace {

class LayoutAssigner {
 public:
  explicit LayoutAssigner(Graph& graph) : graph_(graph), notes_(graph.values.size()) {
    for (ValueId id = 0; const Value& value : graph.values) {
      plan_.placements.push_back({id++, 0});
      if (value.type) plan_.placements.back().layout = Layout::dense(*value.type);
    }
  }

  LayoutPlan run() && {
    for (Node& node : std::exchange(graph_.nodes, {})) place(std::move(node));
    for (Port& port : graph_.outputs) port.value = as_output(port.value);
    // Outer concatenations come first, because they decide the strides of those inside them.
    for (size_t i = parts_.size(); i-- > 0;) try_to_embed(parts_[i]);
    for (ValueId id = 0; id < graph_.values.size(); ++id) point_at_final_owner(id);
    return std::move(plan_);
  }

 private:
  struct Notes {
    /// What its writer and readers accept.
    std::vector<LayoutRule> rules;
    std::vector<ValueId> copies;
    /// Whether it owns memory that a node writes, and that nothing has claimed yet.
    bool is_movable = false;
    bool has_views = false;
  };

  struct Part {
    ValueId value;
    ValueId whole;
    Dims at;
  };

  Layout& layout(ValueId value) { return plan_.placements[value].layout.value(); }

  void place(Node node) {
    LayoutContext choices(plan_.operands(graph_, node));
    node.op.layout(choices);
    std::vector<size_t> overwritable;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kNoValue) continue;
      const LayoutContext::InputChoice& choice = choices.input_choice(i);
      node.inputs[i] = conform(node.inputs[i], choice.rule, node.name);
      if (choice.may_overwrite) overwritable.push_back(i);
      if (choice.place_in_output)
        parts_.push_back({node.inputs[i], node.outputs[0], *choice.place_in_output});
    }
    if (const auto& view = choices.view()) {
      notes_[node.inputs[0]].has_views = true;
      plan_.placements[node.outputs[0]] = {node.inputs[0], view->offset,
                                           Layout{graph_.type(node.outputs[0]), view->strides}};
      return;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!choices.is_dynamic_output(i)) produce(node.outputs[i], choices.output_rule(i));
    }
    graph_.nodes.push_back(std::move(node));
    plan_.overwritable_inputs.push_back(std::move(overwritable));
  }

  void produce(ValueId value, const LayoutRule& rule) {
    layout(value) = Layout::dense(graph_.type(value), rule.order);
    notes_[value].rules.push_back(rule);
    notes_[value].is_movable = true;
  }

  /// The value, or a copy of it that the rule allows.
  ValueId conform(ValueId value, const LayoutRule& rule, const std::string& node_name) {
    ValueId chosen = value;
    for (const ValueId copy : notes_[value].copies) {
      if (!rule.allows(layout(chosen))) chosen = copy;
    }
    if (!rule.allows(layout(chosen))) chosen = add_copy(value, rule.order, node_name);
    notes_[chosen].rules.push_back(rule);
    return chosen;
  }

  ValueId add_copy(ValueId source, const AxisOrder& order, const std::string& node_name) {
    const ValueId copy = graph_.add_value({graph_.values[source].name, {}, graph_.type(source)});
    plan_.placements.push_back({copy, 0, Layout{}});
    notes_.emplace_back();
    notes_[source].copies.push_back(copy);
    produce(copy, LayoutRule::any(order));
    graph_.nodes.push_back({ops::Copy{}, {source}, {copy}, node_name});
    plan_.overwritable_inputs.emplace_back();
    return copy;
  }

  ValueId as_output(ValueId value) {
    if (!plan_.placements[value].layout) return value;
    const std::string name = graph_.values[value].name;
    const AxisOrder order = row_major(layout(value).shape.rank());
    value = conform(value, LayoutRule::dense(order), name);
    ValueId owner = value;
    while (plan_.placements[owner].owner != owner) owner = plan_.placements[owner].owner;
    if (!notes_[owner].is_movable || graph_.type(owner).bytes() != graph_.type(value).bytes()) {
      owner = value = add_copy(value, order, name);
    }
    notes_[owner].is_movable = false;
    return value;
  }

  void try_to_embed(const Part& part) {
    Notes& notes = notes_[part.value];
    if (!notes.is_movable || layout(part.value).shape.contains(0)) return;
    const Layout embedded{graph_.type(part.value), layout(part.whole).strides};
    const auto allows = [&](const LayoutRule& rule) { return rule.allows(embedded); };
    // A kernel that takes any strides is still slow across the grain, hence the test of the order.
    const bool fits = embedded.same_addresses(layout(part.value)) ||
                      (!notes.has_views && embedded.order() == layout(part.value).order() &&
                       std::all_of(notes.rules.begin(), notes.rules.end(), allows));
    if (!fits) return;
    int64_t offset = 0;
    for (int axis = 0; axis < part.at.rank(); ++axis)
      offset += part.at[axis] * embedded.strides[axis];
    plan_.placements[part.value] = {part.whole, offset, embedded};
    notes.is_movable = false;
  }

  void point_at_final_owner(ValueId value) {
    std::vector<ValueId> chain = {value};
    while (plan_.placements[chain.back()].owner != chain.back()) {
      chain.push_back(plan_.placements[chain.back()].owner);
    }
    for (size_t i = chain.size() - 1; i-- > 0;) {
      plan_.placements[chain[i]].offset += plan_.placements[chain[i + 1]].offset;
      plan_.placements[chain[i]].owner = chain.back();
    }
  }

  Graph& graph_;
  LayoutPlan plan_;
  std::vector<Notes> notes_;
  std::vector<Part> parts_;
};

}  // namespace

NodeOperands LayoutPlan::operands(const Graph& graph, const Node& node) const {
  std::vector<NodeOperands::Input> inputs(node.inputs.size());
  std::vector<NodeOperands::Output> outputs(node.outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueId id = node.inputs[i];
    if (id != kNoValue) inputs[i] = {placements[id].layout, graph.constant(id)};
  }
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = placements[node.outputs[i]].layout;
  return {std::move(inputs), std::move(outputs)};
}

LayoutPlan assign_layouts(Graph& graph) { return LayoutAssigner(graph).run(); }

}  // namespace wrenlite::passes

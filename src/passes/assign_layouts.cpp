#include "passes/assign_layouts.h"

#include <algorithm>
#include <map>
#include <utility>

#include "dnn/core/selection.h"
#include "graph/layout_context.h"
#include "ops/shape/view.h"

namespace wrenlite::passes {
namespace {

constexpr bool kHasStates = is_selected("feature", "streams") || is_selected("operator", "Loop") ||
                            is_selected("operator", "Scan");

class LayoutAssigner {
 public:
  explicit LayoutAssigner(Graph& graph) : graph_(graph), notes_(graph.values.size()) {
    for (ValueId id = 0; const Value& value : graph.values) {
      places_.push_back({id++, 0});
      if (value.type) places_.back().layout = Layout::dense(*value.type);
    }
    for (const Port& port : graph.inputs)
      plan_.input_orders.push_back(row_major(graph.type(port.value).shape.rank()));
  }

  LayoutPlan run() && {
    if constexpr (kHasStates) {
      find_states();
      find_updatable_inputs();
    }
    for (Node& node : std::exchange(graph_.nodes, {})) place(std::move(node));
    for (const Port& port : graph_.outputs) {
      plan_.updates_in_place.push_back(port.state && notes_[port.value].state == port.state);
      if (plan_.updates_in_place.back()) notes_[port.value].is_movable = false;
    }
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      if (!plan_.updates_in_place[i]) graph_.outputs[i].value = as_output(graph_.outputs[i].value);
    }
    // Outer concatenations come first, because they decide the strides of those inside them.
    plan_.own_places = places_;
    for (size_t i = parts_.size(); i-- > 0;) try_to_embed(parts_[i]);
    resolve_owners(places_);
    plan_.placements = std::move(places_);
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
    /// Set if it is the next value of this state, and has its memory.
    std::optional<size_t> state;
  };

  Layout& layout(ValueId value) { return places_[value].layout.value(); }

  /// A state that grows has that axis outermost, so that growing only appends.
  void find_states() {
    std::map<size_t, size_t> inputs;
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      if (graph_.inputs[i].state) inputs[*graph_.inputs[i].state] = i;
    }
    if (inputs.empty()) return;
    const Uses uses(graph_);
    for (const Port& port : graph_.outputs) {
      const auto found = port.state ? inputs.find(*port.state) : inputs.end();
      if (found == inputs.end() || !graph_.values[port.value].type || notes_[port.value].state)
        continue;
      const ValueId before = graph_.inputs[found->second].value;
      const auto order = order_in_place(before, port.value, uses);
      if (!order || graph_.constant(before)) continue;
      plan_.state_orders.emplace(port.value, *order);
      notes_[port.value].state = port.state;
      plan_.input_orders[found->second] = *order;
      layout(before) = Layout::dense(graph_.type(before), *order);
      layout(port.value) = Layout::dense(graph_.type(port.value), *order);
    }
  }

  /// A caller may keep a state itself, such as a KV cache of full capacity, and pass one buffer as
  /// input and output. Both are row-major, so neither is copied to suit the kernel.
  void find_updatable_inputs() {
    const Uses uses(graph_);
    for (size_t output = 0; output < graph_.outputs.size(); ++output) {
      const ValueId after = graph_.outputs[output].value;
      if (uses.producer(after) < 0 || !graph_.values[after].type) continue;
      const ValueId before = graph_.nodes[uses.producer(after)].input(0);
      const auto input = std::ranges::find(graph_.inputs, before, &Port::value);
      if (input != graph_.inputs.end() && uses.only_reader(before) >= 0 &&
          order_in_place(before, after, uses))
        plan_.updatable_inputs.emplace_back(input - graph_.inputs.begin(), output);
    }
  }

  std::optional<AxisOrder> order_in_place(ValueId before, ValueId after, const Uses& uses) const {
    AxisOrder order = row_major(graph_.type(before).shape.rank());
    if (before == after) return order;
    if (uses.producer(after) < 0) return {};
    const Node& node = graph_.nodes[uses.producer(after)];
    if (node.input(0) != before || node.outputs[0] != after) return {};
    LayoutContext choices(operands_of(graph_, node, places_));
    node.op.layout(choices);
    const auto& update = choices.state_update();
    if (!update || (update->overwrites && uses.only_reader(before) < 0)) return {};
    if (update->grows_along) {
      order.erase(*update->grows_along);
      order.insert(0, *update->grows_along);
    }
    return order;
  }

  void place(Node node) {
    LayoutContext choices(operands_of(graph_, node, places_));
    node.op.layout(choices);
    std::vector<size_t> overwritable;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kNoValue) continue;
      node.inputs[i] = conform(node.inputs[i], choices.input_choice(i).rule, node.name);
      if (choices.input_choice(i).may_overwrite) overwritable.push_back(i);
    }
    if (const auto& view = choices.view()) {
      notes_[node.inputs[0]].has_views = true;
      places_[node.outputs[0]] = {node.inputs[0], view->offset,
                                  Layout{graph_.type(node.outputs[0]), view->strides}};
      plan_.views.emplace_back(graph_.nodes.size(), Node{node.op, node.inputs, node.outputs});
      return;
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (const auto& at = choices.input_choice(i).place_in_output)
        parts_.push_back({node.inputs[i], graph_.nodes.size(), i, *at});
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!choices.is_dynamic_output(i)) produce(node.outputs[i], choices.output_rule(i));
    }
    graph_.nodes.push_back(std::move(node));
    plan_.overwritable_inputs.push_back(std::move(overwritable));
  }

  void produce(ValueId value, const LayoutRule& rule) {
    if (!notes_[value].state) layout(value) = Layout::dense(graph_.type(value), rule.order);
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
    Value like = graph_.values[source];
    like.constant = {};
    if (!graph_.varies(source)) like.origin = kFixed;
    const ValueId copy = graph_.add_value(std::move(like));
    places_.push_back({copy, 0, Layout{}});
    notes_.emplace_back();
    notes_[source].copies.push_back(copy);
    produce(copy, LayoutRule::any(order));
    plan_.copy_orders.emplace(graph_.nodes.size(), order);
    graph_.nodes.push_back({ops::Copy{}, {source}, {copy}, node_name});
    plan_.overwritable_inputs.emplace_back();
    return copy;
  }

  ValueId as_output(ValueId value) {
    if (!places_[value].layout) return value;
    const std::string name = graph_.values[value].name;
    const AxisOrder order = row_major(layout(value).shape.rank());
    value = conform(value, LayoutRule::dense(order), name);
    ValueId owner = value;
    while (places_[owner].owner != owner) owner = places_[owner].owner;
    if (!notes_[owner].is_movable || graph_.type(owner).bytes() != graph_.type(value).bytes()) {
      owner = value = add_copy(value, order, name);
    }
    notes_[owner].is_movable = false;
    return value;
  }

  void try_to_embed(EmbeddedPart part) {
    Notes& notes = notes_[part.value];
    const Layout& own = layout(part.value);
    if (!notes.is_movable || own.shape.contains(0)) return;
    const ValuePlace embedded = embedded_place(graph_, part, places_);
    const auto allows = [&](const LayoutRule& rule) { return rule.allows(*embedded.layout); };
    // A kernel that takes any strides is still slow across the grain, hence the test of the order.
    part.may_be_strided = !notes.has_views && embedded.layout->order() == own.order() &&
                          std::all_of(notes.rules.begin(), notes.rules.end(), allows);
    if (!part.may_be_strided && !embedded.layout->same_addresses(own)) return;
    places_[part.value] = embedded;
    notes.is_movable = false;
    plan_.parts.push_back(part);
  }

  Graph& graph_;
  LayoutPlan plan_;
  std::vector<ValuePlace> places_;
  std::vector<Notes> notes_;
  std::vector<EmbeddedPart> parts_;
};

}  // namespace

LayoutPlan assign_layouts(Graph& graph) { return LayoutAssigner(graph).run(); }

}  // namespace wrenlite::passes

// Asks the operators whose operands have changed for their layouts again. The copies, views and
// embedded parts stay those that assign_layouts() chose.

#include <algorithm>

#include "graph/layout_context.h"
#include "passes/assign_layouts.h"

namespace wrenlite::passes {
namespace {

bool have_same_strides(const std::optional<Layout>& a, const std::optional<Layout>& b) {
  return !a || a->strides == b->strides;
}

class LayoutRefitter {
 public:
  LayoutRefitter(const Graph& graph, LayoutPlan& plan, std::span<char> changed)
      : graph_(graph), plan_(plan), own_(plan.own_places), changed_(changed) {}

  bool run() {
    for (ValueId id = 0; id < own_.size(); ++id) {
      if (changed_[id] != 0) static_cast<TensorType&>(*own_[id].layout) = graph_.type(id);
      if (changed_[id] != 0 && graph_.values[id].constant) make_dense(id, row_major(rank(id)));
    }
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      const ValueId input = graph_.inputs[i].value;
      if (changed_[input] != 0) make_dense(input, plan_.input_orders[i]);
    }
    return refit_nodes() && embed_parts() && keeps_outputs_whole();
  }

 private:
  int rank(ValueId value) const { return graph_.type(value).shape.rank(); }

  void make_dense(ValueId value, const AxisOrder& order) {
    set_strides(value, Layout::dense(graph_.type(value), order).strides);
  }

  void set_strides(ValueId value, const Strides& strides) {
    Strides& own = own_[value].layout->strides;
    if (own != strides) changed_[value] = 1;
    own = strides;
  }

  bool refit_nodes() {
    auto view = plan_.views.begin();
    // In the order of their nodes.
    auto part = plan_.parts.rbegin();
    for (size_t index = 0;; ++index) {
      for (; view != plan_.views.end() && view->first == index; ++view) {
        if (view->second.touches(changed_) && !refit_view(view->second)) return false;
      }
      if (index == graph_.nodes.size()) return true;
      const auto first_part = part;
      while (part != plan_.parts.rend() && part->node == index) ++part;
      if (graph_.nodes[index].touches(changed_) && !refit_node(index, first_part, part))
        return false;
    }
  }

  static bool accepts_inputs(const Node& node, LayoutContext& choices) {
    node.op.layout(choices);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (choices.has_input(i) && !choices.input_choice(i).rule.allows(choices.input(i)))
        return false;
    }
    return true;
  }

  /// With dense outputs, as operators saw them the first time. It is valid until the next call.
  LayoutContext context_for(const Node& node) {
    NodeOperands operands = operands_of(graph_, node, own_);
    dense_outputs_.resize(std::max(dense_outputs_.size(), node.outputs.size()));
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!operands.is_dynamic_output(i))
        operands.replace_output(i, dense_outputs_[i] = Layout::dense(operands.output(i)));
    }
    return LayoutContext(std::move(operands));
  }

  bool refit_view(const Node& node) {
    LayoutContext choices = context_for(node);
    if (!accepts_inputs(node, choices) || !choices.view()) return false;
    own_[node.outputs[0]].offset = choices.view()->offset;
    set_strides(node.outputs[0], choices.view()->strides);
    return true;
  }

  template <class Parts>
  bool refit_node(size_t index, Parts part, Parts parts_end) {
    const Node& node = graph_.nodes[index];
    if (const auto copy = plan_.copy_orders.find(index); copy != plan_.copy_orders.end()) {
      make_dense(node.outputs[0], copy->second);
      return true;
    }
    LayoutContext choices = context_for(node);
    if (!accepts_inputs(node, choices) || choices.view()) return false;
    std::vector<size_t>& overwritable = plan_.overwritable_inputs[index];
    overwritable.clear();
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (choices.has_input(i) && choices.input_choice(i).may_overwrite) overwritable.push_back(i);
    }
    for (; part != parts_end; ++part) {
      const std::optional<Dims>& at = choices.input_choice(part->input).place_in_output;
      if (!at) return false;
      part->at = *at;
    }
    const auto state = plan_.state_orders.find(node.outputs[0]);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (choices.is_dynamic_output(i)) continue;
      const bool is_state = i == 0 && state != plan_.state_orders.end();
      make_dense(node.outputs[i], is_state ? state->second : choices.output_rule(i).order);
    }
    return true;
  }

  bool embed_parts() {
    std::vector<ValuePlace>& places = plan_.placements;
    PooledVector<char> is_part(own_.size());
    for (const EmbeddedPart& part : plan_.parts) is_part[part.value] = 1;
    for (ValueId id = 0; id < own_.size(); ++id) {
      places[id].owner = own_[id].owner;
      places[id].offset = own_[id].offset;
      if (changed_[id] != 0 && is_part[id] == 0) places[id].layout = own_[id].layout;
    }
    PooledVector<char> is_strided;
    for (const EmbeddedPart& part : plan_.parts) {
      const ValuePlace embedded = embedded_place(graph_, part, places);
      if (!have_same_strides(embedded.layout, places[part.value].layout)) changed_[part.value] = 1;
      places[part.value] = embedded;
      if (changed_[part.value] == 0 || embedded.layout->same_addresses(*own_[part.value].layout))
        continue;
      if (!part.may_be_strided) return false;
      is_strided.resize(own_.size());
      is_strided[part.value] = 1;
    }
    resolve_owners(places);
    return is_strided.empty() || are_accepted(is_strided);
  }

  /// Whether the writers and readers of these parts take the strides that they now have.
  bool are_accepted(std::span<const char> is_strided) {
    const auto is_marked = [&](ValueId id) { return id != kNoValue && is_strided[id] != 0; };
    for (size_t index = 0; index < graph_.nodes.size(); ++index) {
      const Node& node = graph_.nodes[index];
      if (!node.touches(is_strided) || plan_.copy_orders.contains(index)) continue;
      LayoutContext choices = context_for(node);
      node.op.layout(choices);
      const auto allows = [&](const LayoutRule& rule, ValueId id) {
        return !is_marked(id) || rule.allows(*plan_.placements[id].layout);
      };
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        if (!allows(choices.input_choice(i).rule, node.inputs[i])) return false;
      }
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        if (!allows(choices.output_rule(i), node.outputs[i])) return false;
      }
    }
    return true;
  }

  bool keeps_outputs_whole() const {
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      const ValuePlace& place = plan_.placements[graph_.outputs[i].value];
      if (!place.layout || plan_.updates_in_place[i]) continue;
      if (!place.layout->is_dense() || graph_.type(place.owner).bytes() != place.layout->bytes())
        return false;
    }
    return true;
  }

  const Graph& graph_;
  LayoutPlan& plan_;
  std::vector<ValuePlace>& own_;
  std::span<char> changed_;
  PooledVector<Layout> dense_outputs_;
};

}  // namespace

bool refit_layouts(const Graph& graph, LayoutPlan& plan, std::span<char> changed) {
  return LayoutRefitter(graph, plan, changed).run();
}

}  // namespace wrenlite::passes

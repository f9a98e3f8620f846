#pragma once

#include "graph/bind_context.h"

namespace wrenlite {

/// The layouts that a kernel can read or write. Dense in `order` is always one of them.
struct LayoutRule {
  enum class Kind : uint8_t {
    dense,
    rows,   ///< also with gaps between rows: see Layout::row_pitch()
    lines,  ///< any strides, if the last axis of `order` is contiguous
    any,
  };

  Kind kind = Kind::dense;
  AxisOrder order;

  static LayoutRule dense(const AxisOrder& order) { return {Kind::dense, order}; }
  static LayoutRule rows(const AxisOrder& order) { return {Kind::rows, order}; }
  static LayoutRule lines(const AxisOrder& order) { return {Kind::lines, order}; }
  static LayoutRule any(const AxisOrder& order) { return {Kind::any, order}; }

  bool allows(const Layout& layout) const;
};

/// Where an operator states the layouts it works on. input() is the layout that an input arrives
/// in; the planner copies it if the operator does not accept that. Whatever the operator leaves
/// unsaid is dense and row-major.
class LayoutContext : public NodeOperands {
 public:
  struct InputChoice {
    LayoutRule rule;
    bool may_overwrite = false;
    /// The index in output 0 of this input's first element, if the kernel only copies it there.
    std::optional<Dims> place_in_output;
  };

  struct View {
    int64_t offset = 0;
    Strides strides;
  };

  struct StateUpdate {
    /// If set, the kernel takes input 0 and output 0 in any order of their axes.
    std::optional<int> grows_along;
    /// Whether it changes elements that input 0 has. Doing that twice must be the same as once.
    bool overwrites = false;
  };

  explicit LayoutContext(NodeOperands operands);

  /// Returns the layout after any copy.
  Layout accept(size_t index, const LayoutRule& rule);
  Layout accept_any(size_t index) { return accept(index, LayoutRule::any(input(index).order())); }
  /// The input must have no gaps, but can keep the order of its axes. Returns that order.
  AxisOrder accept_dense(size_t index);
  void produce(size_t index, const LayoutRule& rule) { output_rules_[index] = rule; }

  /// Output 0 is these elements of input 0, as accepted, and there is no kernel to run.
  void make_view(int64_t offset, const Strides& strides) { view_ = {offset, strides}; }
  /// The kernel still works if output 0 has the same addresses as this input.
  void may_overwrite(size_t index) { input_choices_[index].may_overwrite = true; }
  /// Invites the planner to have this input written straight into its place in output 0.
  void place_in_output(size_t index, const Dims& at) { input_choices_[index].place_in_output = at; }
  /// Output 0 starts as input 0, and the kernel copies nothing if the two have the same memory.
  void may_update_state(const StateUpdate& update) { state_update_ = update; }

  const InputChoice& input_choice(size_t index) const { return input_choices_[index]; }
  const LayoutRule& output_rule(size_t index) const { return output_rules_[index]; }
  const std::optional<View>& view() const { return view_; }
  const std::optional<StateUpdate>& state_update() const { return state_update_; }

 private:
  PooledVector<InputChoice> input_choices_;
  PooledVector<LayoutRule> output_rules_;
  std::optional<View> view_;
  std::optional<StateUpdate> state_update_;
};

}  // namespace wrenlite

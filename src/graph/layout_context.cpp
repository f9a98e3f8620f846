#include "graph/layout_context.h"

namespace wrenlite {
namespace {

LayoutRule default_rule(const Layout* layout) {
  return LayoutRule::dense(row_major(layout != nullptr ? layout->shape.rank() : 0));
}

}  // namespace

bool LayoutRule::allows(const Layout& layout) const {
  if (kind == Kind::any || layout.is_dense(order)) return true;
  if (kind == Kind::rows) return layout.row_pitch(order).has_value();
  return kind == Kind::lines &&
         (layout.shape[order.back()] == 1 || layout.strides[order.back()] == 1);
}

LayoutContext::LayoutContext(NodeOperands operands) : NodeOperands(std::move(operands)) {
  input_choices_.reserve(inputs_.size());
  output_rules_.reserve(outputs_.size());
  for (const Input& input : inputs_) input_choices_.push_back({default_rule(input.layout)});
  for (const Output& output : outputs_) output_rules_.push_back(default_rule(output));
}

Layout LayoutContext::accept(size_t index, const LayoutRule& rule) {
  input_choices_[index].rule = rule;
  return rule.allows(input(index)) ? input(index) : Layout::dense(input(index), rule.order);
}

AxisOrder LayoutContext::accept_dense(size_t index) {
  const AxisOrder order = input(index).order();
  accept(index, LayoutRule::dense(order));
  return order;
}

}  // namespace wrenlite

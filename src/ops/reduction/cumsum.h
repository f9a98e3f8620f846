#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x, the axis (one integer). Gives the running sums along it.
struct CumSum {
  static constexpr std::string_view name = "CumSum";
  /// Whether each sum leaves out its own element.
  bool exclusive = false;
  bool reverse = false;

  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// As CumSum, with products.
struct CumProd {
  static constexpr std::string_view name = "CumProd";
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

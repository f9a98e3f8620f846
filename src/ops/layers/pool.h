#pragma once

#include "dnn/core/along_axis.h"
#include "graph/operator.h"
#include "ops/layers/window.h"

namespace wrenlite::ops {

/// Inputs: x {N, C, space...}.
struct Pool {
  static constexpr std::string_view name = "Pool";
  dnn::PoolMode mode = dnn::PoolMode::max;
  Dims kernel;
  WindowSpec window;
  /// Whether a last window may overhang the padding, if it starts before the padding does.
  bool ceil_mode = false;

  bool operator==(const Pool&) const = default;
  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x {N, C, space...}. Reduces each spatial axis to an extent of 1.
struct GlobalPool {
  static constexpr std::string_view name = "GlobalPool";
  dnn::Reduction reduction = dnn::Reduction::mean;

  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "dnn/core/indexing.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x, integer indices along `axis`, counted from the end if negative.
struct Gather {
  static constexpr std::string_view name = "Gather";
  int64_t axis = 0;

  static FloatRoles float_roles() { return {Flow::looks_up}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x, constant int64 indices {outputs, taps} along `axis`, constant float32 weights of the
/// same shape. Each output is the weighted sum of its taps: one axis of any interpolation.
struct Resample {
  static constexpr std::string_view name = "Resample";
  int64_t axis = 0;

  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

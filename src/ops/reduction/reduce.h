#pragma once

#include "dnn/core/along_axis.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x, optional axes. No axes mean all of them.
struct Reduce {
  static constexpr std::string_view name = "Reduce";
  dnn::Reduction reduction = dnn::Reduction::sum;
  bool keep_dims = true;

  static FloatRoles float_roles() { return {}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  /// That of the input, as it is laid out, around the reduced axes.
  static AxisSplit split_of(const BindContext& context);
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

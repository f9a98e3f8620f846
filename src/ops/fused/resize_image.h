#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Where the outputs along one axis come from: constant indices {outputs, taps}, which are in
/// range, and float32 weights of that shape. Without weights, there is one tap.
struct AxisTable {
  int axis = 0;
  Var indices;
  Var weights;
};

/// Resamples `axis` and, if it has a table too, the axis before it. See dnn::ResizeProblem.
struct ResizeImage {
  static constexpr std::string_view name = "ResizeImage";
  enum Input : size_t { kX, kColumns, kColumnWeights, kRows, kRowWeights };
  int axis = 0;
  bool blends = false;

  bool operator==(const ResizeImage&) const = default;
  FloatRoles float_roles() const { return {blends ? Flow::computes : Flow::looks_up}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Applies the tables with as few ResizeImage nodes as it can, those that shrink first. Either all
/// have weights or none has. With weights, the result is float32.
Var resize_image(Var x, const std::vector<AxisTable>& tables);

}  // namespace wrenlite::ops

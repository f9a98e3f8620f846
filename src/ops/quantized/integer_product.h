#pragma once

#include "graph/operator.h"
#include "ops/layers/window.h"

namespace wrenlite::dnn {
struct IntegerProductProblem;
}

/// Products of 8-bit integers, less their zero points, summed exactly in int32.
namespace wrenlite::ops {

/// As Conv. Inputs: x, weights, optional zero point of x, optional zero point of the weights (one,
/// or one per output channel), optional int32 bias. Padding holds the zero point.
struct IntegerConv {
  static constexpr std::string_view name = "IntegerConv";
  WindowSpec window;
  int64_t groups = 1;

  bool operator==(const IntegerConv&) const = default;
  static FloatRoles float_roles() { return {Flow::multiplies, 0, 0}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
  /// With the rest of the problem's inputs, and the epilogue that `problem` has.
  dnn::Kernel bind(const BindContext& context, dnn::IntegerProductProblem problem) const;
};

/// As MatMul. Inputs: a, b, optional zero point of a (one, or one per row), optional zero point of
/// b (one, or one per column).
struct IntegerMatMul {
  static constexpr std::string_view name = "IntegerMatMul";

  static FloatRoles float_roles() { return {Flow::multiplies, 0, 0}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
  /// With the rest of the problem's inputs, and the epilogue that `problem` has.
  dnn::Kernel bind(const BindContext& context, dnn::IntegerProductProblem problem) const;
};

}  // namespace wrenlite::ops

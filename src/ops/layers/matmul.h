#pragma once

#include "dnn/core/elementwise.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// activation(a * b + bias + residual), with numpy's rules for vectors and batches.
/// Inputs: a, b, optional bias {n}, optional residual of the result's shape.
struct MatMul {
  static constexpr std::string_view name = "MatMul";
  enum Input : size_t { kA, kB, kBias, kResidual };
  bool transpose_a = false;
  bool transpose_b = false;
  dnn::Activation activation;
  /// Whether the model allows `a` to be rounded to int8 by blocks, if b is quantised.
  bool may_quantize_a = false;

  bool operator==(const MatMul&) const = default;
  FloatRoles float_roles() const;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

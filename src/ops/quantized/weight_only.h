#pragma once

#include "dnn/core/weight_only.h"
#include "graph/operator.h"

/// Weights of fewer bits than the arithmetic that uses them. dnn::CodedMatrix describes the codes,
/// scales and zero points.
namespace wrenlite::ops {

/// Inputs: uint8 of any shape, holding integers of 2, 4 or 8 bits, lowest first. Gives them as int8
/// or uint8. Each row of `shape` is followed by `row_padding` integers that are left out.
struct UnpackBits {
  static constexpr std::string_view name = "UnpackBits";
  int64_t bits = 4;
  bool is_signed = false;
  Shape shape;
  int64_t row_padding = 0;

  bool operator==(const UnpackBits&) const = default;
  /// An Error unless the attributes are sound, and suit this input.
  void verify(const TensorType& packed) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// activation(a * b + bias + residual), in float32.
/// Inputs: a {..., depth}, codes, optional bias, optional residual, scales, optional zero points.
struct WeightOnlyMatMul {
  static constexpr std::string_view name = "WeightOnlyMatMul";
  enum Input : size_t { kA, kCodes, kBias, kResidual, kScales, kZeroPoints };
  static constexpr bool has_integer_kernel = true;
  dnn::CodedMatrix b;
  dnn::Activation activation;
  /// Whether `a` is rounded to int8 by blocks, which dnn::InputBlock must suit.
  bool quantizes_a = false;

  bool operator==(const WeightOnlyMatMul&) const = default;
  FloatRoles float_roles() const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::WeightOnlyProblem describe_problem(const BindContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Looks up columns of an embedding table, giving float32 {the indices' shape..., depth}. A product
/// with tied weights can read the same tensors.
/// Inputs: integer indices, counted from the end if negative, codes, scales, optional zero points.
struct WeightOnlyGather {
  static constexpr std::string_view name = "WeightOnlyGather";
  static constexpr bool has_integer_kernel = true;
  dnn::CodedMatrix table;

  static FloatRoles float_roles() { return {Flow::looks_up, 0, 0}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

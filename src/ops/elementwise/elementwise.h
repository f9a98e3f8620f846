#pragma once

#include "dnn/core/elementwise.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// How closely a function reads its arguments.
Scrutiny scrutiny_of(dnn::UnaryFunction function);
Scrutiny scrutiny_of(dnn::BinaryFunction function);

/// Inputs: x.
struct Unary {
  static constexpr std::string_view name = "Unary";
  dnn::Activation activation;

  bool operator==(const Unary&) const = default;
  FloatRoles float_roles() const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: a and b, of one element type. They broadcast together.
struct Binary {
  static constexpr std::string_view name = "Binary";
  dnn::BinaryFunction function = dnn::BinaryFunction::add;

  FloatRoles float_roles() const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: a bool condition, the values where it holds, the values elsewhere. All broadcast.
struct Where {
  static constexpr std::string_view name = "Where";

  static FloatRoles float_roles() { return {Flow::picks, 0b110}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x. See dnn::CopyProblem for the rounding.
struct Cast {
  static constexpr std::string_view name = "Cast";
  DType to = DType::f32;

  FloatRoles float_roles() const;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x, and a tensor that lends its element type.
struct CastLike {
  static constexpr std::string_view name = "CastLike";

  static FloatRoles float_roles() { return {.inputs = 0, .outputs = 0}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x, optional lower bound, optional upper bound.
struct Clip {
  static constexpr std::string_view name = "Clip";

  static FloatRoles float_roles() { return {Flow::picks, FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// For convolutions and matrix products, whose inputs all have one type.
FloatRoles product_roles(const dnn::Activation& activation);

/// For operators whose inputs all broadcast to the result.
void lay_out_elementwise(LayoutContext& context);

}  // namespace wrenlite::ops

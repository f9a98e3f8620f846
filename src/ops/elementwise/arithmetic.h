#pragma once

#include "graph/operator.h"

/// Element-wise operators whose work depends on the element types.
namespace wrenlite::ops {

/// Inputs: x. Casts it to a type fit for the steps of a formula: 16-bit floats become float32, and
/// integers float64.
struct ToFloat {
  static constexpr std::string_view name = "ToFloat";

  static FloatRoles float_roles() { return {.outputs = 0}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: the base, which gives the result its type, and an exponent of any type.
struct Power {
  static constexpr std::string_view name = "Power";

  static FloatRoles float_roles() { return {.scrutiny = Scrutiny::domain}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x. Reads its bits as another type of the same size.
struct BitCast {
  static constexpr std::string_view name = "BitCast";
  DType to = DType::f32;

  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

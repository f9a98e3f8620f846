#pragma once

#include "dnn/core/ties.h"
#include "graph/operator.h"

/// Between floats and quantised integers. A scale or zero point is a single value, a vector along
/// `axis`, or has x's rank and one entry for every `block_size` elements along `axis`.
namespace wrenlite::ops {

/// saturate(round(x / scale) + zero point), divided in float32.
/// Inputs: x, scale, zero point. The last gives the result its type: an integer of up to 32 bits.
struct Quantize {
  static constexpr std::string_view name = "Quantize";
  enum Input : size_t { kX, kScale, kZeroPoint };
  static constexpr bool has_integer_kernel = true;
  int64_t axis = 1;
  int64_t block_size = 0;
  dnn::Ties ties = dnn::Ties::to_even;

  bool operator==(const Quantize&) const = default;
  static FloatRoles float_roles() { return {.outputs = 0}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// (x - zero point) * scale, in the scale's type.
/// Inputs: x, scale, optional zero point, which has x's type or is a float.
struct Dequantize {
  static constexpr std::string_view name = "Dequantize";
  using Input = Quantize::Input;
  static constexpr bool has_integer_kernel = true;
  int64_t axis = 1;
  int64_t block_size = 0;

  static FloatRoles float_roles() { return {.inputs = 0b10}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x. Gives it as uint8, with the scale and zero point that just cover its values and 0.
struct DynamicQuantize {
  static constexpr std::string_view name = "DynamicQuantize";
  static constexpr bool has_integer_kernel = true;

  static FloatRoles float_roles() { return {.outputs = 0}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

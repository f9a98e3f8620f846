#pragma once

#include "graph/operator.h"
#include "ops/window.h"

/// Products of 8-bit integers, less their zero points, summed exactly in int32.
namespace wrenlite::ops {

/// As Conv. Inputs: x, weights, optional zero point of x, optional zero point of the weights (one,
/// or one per output channel), optional int32 bias. Padding holds the zero point.
struct IntegerConv {
  static constexpr std::string_view name = "IntegerConv";
  WindowSpec window;
  int64_t groups = 1;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// As MatMul. Inputs: a, b, and an optional zero point for each, which broadcasts to it; but a
/// vector of zero points for `a` has one per row.
struct IntegerMatMul {
  static constexpr std::string_view name = "IntegerMatMul";

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// What IntegerConv expands to. Inputs: int16 x, int16 weights {O, kernel..., C / groups}, optional
/// int32 bias.
struct Int16Conv {
  static constexpr std::string_view name = "Int16Conv";
  WindowSpec window;
  int64_t groups = 1;

  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// What IntegerMatMul expands to. Inputs: int16 a {..., m, k}, int16 b {..., n, k}.
struct Int16MatMul {
  static constexpr std::string_view name = "Int16MatMul";

  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x. Axis i of the result is axis permutation[i] of x; an empty one reverses the axes.
struct Transpose {
  static constexpr std::string_view name = "Transpose";
  static constexpr bool is_view = true;
  Dims permutation;

  bool operator==(const Transpose&) const = default;
  static FloatRoles float_roles() { return {Flow::picks}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
};

/// Inputs: x, starts, ends, optional axes, optional steps. Bounds count from the end if negative,
/// and are clamped.
struct Slice {
  static constexpr std::string_view name = "Slice";
  static constexpr bool is_view = true;

  static FloatRoles float_roles() { return {Flow::looks_up}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
};

/// Inputs: x, a shape that x broadcasts with.
struct Expand {
  static constexpr std::string_view name = "Expand";
  static constexpr bool is_view = true;

  static FloatRoles float_roles() { return {Flow::picks}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
};

/// Inputs: x, optional sizes. Without sizes the parts are equal, but for a shorter last one.
struct Split {
  static constexpr std::string_view name = "Split";
  static constexpr bool is_view = true;
  int64_t axis = 0;

  static FloatRoles float_roles() { return {.flow = Flow::picks, .outputs = FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x. The planner inserts these to change a layout.
struct Copy {
  static constexpr std::string_view name = "Copy";

  static FloatRoles float_roles() { return {Flow::picks}; }
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

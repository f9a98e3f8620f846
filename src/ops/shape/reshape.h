#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x, the new shape, in which one extent may be -1.
struct Reshape {
  static constexpr std::string_view name = "Reshape";
  static constexpr bool is_view = true;
  /// Whether an extent of 0 stands for the input's extent on that axis.
  bool zero_copies = false;

  static FloatRoles float_roles() { return {Flow::picks}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
};

/// Inputs: x, optional axes. Without axes, all of extent 1 are removed.
struct Squeeze {
  static constexpr std::string_view name = "Squeeze";
  static constexpr bool is_view = true;

  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x, the axes of the result that are new.
struct Unsqueeze {
  static constexpr std::string_view name = "Unsqueeze";
  static constexpr bool is_view = true;

  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x. Makes a matrix whose rows are the axes before `axis`.
struct Flatten {
  static constexpr std::string_view name = "Flatten";
  static constexpr bool is_view = true;
  int64_t axis = 1;

  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x. Gives its shape, as an int64 vector.
struct ShapeOf {
  static constexpr std::string_view name = "ShapeOf";

  static FloatRoles float_roles() { return {.flow = Flow::measures, .outputs = 0}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

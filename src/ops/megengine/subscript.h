#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// How one axis is subscripted: by a slice, any of whose parts may be left out, or by indices. Each
/// flag that is set takes one input, in this order.
struct AxisSubscript {
  int64_t axis = 0;
  bool has_begin = false;
  bool has_end = false;
  bool has_step = false;
  bool has_indices = false;
};

/// numpy's x[...]. Inputs: x, then those of each item.
struct Subscript {
  static constexpr std::string_view name = "Subscript";
  static constexpr bool is_view = true;
  std::vector<AxisSubscript> items;
  /// If so, indices are single values that remove their axes. Otherwise they broadcast together,
  /// and their shape takes the place of their axes if those are adjacent, else the first place.
  bool scalar_indices = false;

  static FloatRoles float_roles() { return {Flow::looks_up}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// numpy's x[...] = values, or +=, on a copy of x. Inputs: x, values, then those of each item.
struct SubscriptUpdate {
  static constexpr std::string_view name = "SubscriptUpdate";
  Subscript subscript;
  bool add = false;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

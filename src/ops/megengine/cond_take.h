#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

enum class Comparison : uint8_t { equal, not_equal, less, less_equal, greater, greater_equal };

/// Inputs: data, a mask of the same shape. Gives the elements whose mask compares with `value` as
/// asked, and their flat int64 indices, both as vectors. `value` is converted to the mask's type.
struct CondTake {
  static constexpr std::string_view name = "CondTake";
  Comparison comparison = Comparison::not_equal;
  float value = 0;
  /// Floats are equal if they are less than this apart.
  float epsilon = 1e-6F;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

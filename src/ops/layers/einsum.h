#pragma once

#include <string>

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: the operands of `equation`, which is in numpy's notation. They are multiplied from left
/// to right, each time with one MatMul.
struct Einsum {
  static constexpr std::string_view name = "Einsum";
  std::string equation;

  bool operator==(const Einsum&) const = default;
  static FloatRoles float_roles() { return {Flow::multiplies, FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

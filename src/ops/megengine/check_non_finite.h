#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: one or more float tensors. Gives each with its finite elements multiplied by `scale`,
/// then an int32 {1} that is 1 if any element is NaN or infinite.
struct CheckNonFinite {
  static constexpr std::string_view name = "CheckNonFinite";
  float scale = 1;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// As CumSum, with products.
struct CumProd {
  static constexpr std::string_view name = "CumProd";
  bool exclusive = false;
  bool reverse = false;

  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x, how often to repeat it along each axis.
struct Tile {
  static constexpr std::string_view name = "Tile";

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "dnn/core/window.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// MegEngine's adaptive pooling. Unlike PyTorch's, all its windows have one size: the stride is
/// floor(input / output), and the last window ends where the input does.
/// Inputs: x {N, C, H, W}, the result's {height, width} or one value for both.
struct UniformPool {
  static constexpr std::string_view name = "UniformPool";
  dnn::PoolMode mode = dnn::PoolMode::max;

  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

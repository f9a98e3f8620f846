#pragma once

#include "ops/fused/fused.h"
#include "ops/layers/normalization.h"

namespace wrenlite::ops {

/// A Normalize of each pixel's channels. Inputs: x {N, C, space...}, optional scale and bias.
struct NormalizeChannels : MadeByPass {
  static constexpr std::string_view name = "NormalizeChannels";
  /// Its axis is ignored.
  Normalize norm;

  FloatRoles float_roles() const { return norm.float_roles(); }
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const {
    return norm.operation_count(operands);
  }
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "ops/fused/fused.h"

namespace wrenlite::ops {

/// See dnn::GroupNormProblem, also for the inputs. x is {N, C, space...}.
struct FusedGroupNorm : MadeByPass {
  static constexpr std::string_view name = "FusedGroupNorm";
  enum Input : uint8_t { kX, kScale, kBias, kResidual };
  int64_t groups = 1;
  float epsilon = 0;
  dnn::Activation activation;

  FloatRoles float_roles() const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

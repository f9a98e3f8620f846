#include "ops/fused/group_norm.h"

#include "ops/elementwise/elementwise.h"
#include "ops/layers/normalization.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

FloatRoles FusedGroupNorm::float_roles() const {
  FloatRoles roles = Normalize{.epsilon = epsilon}.float_roles();
  roles.scrutiny = std::max(roles.scrutiny, scrutiny_of(activation.function));
  return roles;
}

void FusedGroupNorm::layout(LayoutContext& context) const {
  const Layout& x = context.input(kX);
  const int rank = x.shape.rank();
  const auto rule = LayoutRule::dense(x.strides[1] == 1 ? channels_last(rank) : row_major(rank));
  context.produce(0, rule);
  for (const size_t input : {kX, kResidual}) {
    if (!context.has_input(input)) continue;
    context.accept(input, rule);
    context.may_overwrite(input);
  }
}

double FusedGroupNorm::operation_count(const NodeOperands& operands) const {
  return Normalize{}.operation_count(operands);
}

dnn::Kernel FusedGroupNorm::bind(const BindContext& context) const {
  const Layout& x = context.input(kX);
  const AxisSplit split = split_axes(x.shape, 1, 2);
  return context.kernels().group_norm(
      {split.outer, split.length, split.inner, groups, epsilon, !x.is_dense(), activation});
}

}  // namespace wrenlite::ops

#include "ops/fused/channel_norm.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {

void NormalizeChannels::layout(LayoutContext& context) const {
  const auto rule = LayoutRule::dense(channels_last(context.input(0).shape.rank()));
  context.accept(0, rule);
  context.produce(0, rule);
  context.may_overwrite(0);
}

dnn::Kernel NormalizeChannels::bind(const BindContext& context) const {
  const AxisSplit split = split_axes(context.input(0).shape, 1, 2);
  return context.kernels().normalize(
      {split.outer * split.inner, split.length, norm.epsilon, norm.centre});
}

}  // namespace wrenlite::ops

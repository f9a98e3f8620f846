#include "ops/image/roi_align.h"

#include "dnn/core/image_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> RoiAlign::expand(const ExpandContext& context) const {
  if (context.input(kImages).dtype() == DType::i64) return widen_half_floats(context, *this);
  return {context.builder().add(*this, {context.input(kX), context.input(kRegions),
                                        cast(context.input(kImages), DType::i64)})};
}

void RoiAlign::infer(InferContext& context) const {
  const Shape x = context.input(kX, DType::f32).shape;
  const Shape regions = context.input(kRegions, DType::f32).shape;
  const Shape images = context.input(kImages).shape;
  require(x.rank() == 4 && x[2] > 0 && x[3] > 0, "the input {} is not a batch of images", x);
  require(images.rank() == 1 && regions == Shape{images[0], 4},
          "the regions {} do not suit their images' indices {}", regions, images);
  constexpr int64_t kMaxSamples = dnn::RoiAlignProblem::kMaxSamples;
  for (const int64_t samples : {vertical_samples, horizontal_samples}) {
    require(samples >= 0 && samples <= kMaxSamples, "{} samples are not from 0 to {}", samples,
            kMaxSamples);
  }
  context.set_output(0, {DType::f32, {regions[0], x[1], height, width}});
}

void RoiAlign::layout(LayoutContext& context) const {
  context.accept(kX, LayoutRule::dense(channels_last(4)));
  context.produce(0, LayoutRule::dense(channels_last(4)));
}

dnn::Kernel RoiAlign::bind(const BindContext& context) const {
  return context.kernels().image().roi_align(
      {.regions = {context.input(kX).shape, context.output(0).shape[0], {height, width}, scale},
       .pooling = pooling,
       .samples = {vertical_samples, horizontal_samples},
       .offset = offset,
       .least_size = least_size,
       .extends_edge = extends_edge},
      context.threads());
}

}  // namespace wrenlite::ops

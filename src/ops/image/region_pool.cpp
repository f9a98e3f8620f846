#include "ops/image/region_pool.h"

#include "dnn/core/image_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

constexpr size_t kRegions = RegionPool::kRegions;

constexpr int64_t kRegionSize = 5;
// Far above any real model. It bounds the work for one element of the result.
constexpr int64_t kMaxSamplesPerSide = 256;

void infer_bins(InferContext& context, const Dims& bins) {
  const Shape x = context.input(RegionPool::kX, DType::f32).shape;
  const Shape regions = context.input(kRegions, DType::f32).shape;
  require(x.rank() == 4 && x[2] > 0 && x[3] > 0 && regions.rank() == 2 && regions[1] == kRegionSize,
          "expected images and regions {{R, 5}}, got {} and {}", x, regions);
  require(bins.rank() == 2, "{} is not a number of rows and of columns", bins);
  context.set_output(0, {DType::f32, {regions[0], x[1], bins[0], bins[1]}});
}

void lay_out_bins(LayoutContext& context) {
  context.accept(RegionPool::kX, LayoutRule::dense(channels_last(4)));
  context.produce(0, LayoutRule::dense(channels_last(4)));
}

dnn::Regions regions_of(const BindContext& context, float scale) {
  const Shape& y = context.output(0).shape;
  return {context.input(RegionPool::kX).shape, y[0], {y[2], y[3]}, scale};
}

}  // namespace

void RegionPool::infer(InferContext& context) const { infer_bins(context, context.dims(kBins)); }

void RegionPool::layout(LayoutContext& context) const { lay_out_bins(context); }

dnn::Kernel RegionPool::bind(const BindContext& context) const {
  return context.kernels().image().region_pool({regions_of(context, scale), average});
}

void DeformableRegionPool::infer(InferContext& context) const {
  infer_bins(context, bins);
  require(samples_per_side >= 1 && samples_per_side <= kMaxSamplesPerSide,
          "{} samples are not from 1 to {}", samples_per_side, kMaxSamplesPerSide);
  if (!context.has_input(kShifts)) return;
  const Shape shifts = context.input(kShifts, DType::f32).shape;
  require(shifts.rank() == 4 && shifts[0] == context.input(kRegions).shape[0] && shifts[1] > 0 &&
              shifts[1] % 2 == 0 && context.input(RegionPool::kX).shape[1] % (shifts[1] / 2) == 0 &&
              shifts[2] > 0 && shifts[2] == shifts[3],
          "the shifts {} do not suit the images and regions", shifts);
}

void DeformableRegionPool::layout(LayoutContext& context) const { lay_out_bins(context); }

dnn::Kernel DeformableRegionPool::bind(const BindContext& context) const {
  dnn::DeformableRegionPoolProblem problem{regions_of(context, scale), samples_per_side,
                                           shift_scale};
  if (context.has_input(kShifts)) {
    problem.classes = context.input(kShifts).shape[1] / 2;
    problem.parts = context.input(kShifts).shape[2];
  }
  return context.kernels().image().deformable_region_pool(problem, context.threads());
}

}  // namespace wrenlite::ops

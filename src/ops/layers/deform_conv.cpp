#include "ops/layers/deform_conv.h"

#include "ops/fused/resize_image.h"
#include "ops/image/grid_sample.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

/// Where the taps lie without offsets: {pixels, taps * 2}, the horizontal coordinate first.
Var regular_points(Builder& builder, const dnn::Window& window) {
  const Shape shape = {window.height.output, window.width.output, window.height.kernel,
                       window.width.kernel, 1};
  const auto coordinate = [&](const dnn::WindowAxis& axis, int depth) {
    const Var places = iota(builder, axis.output, 4 + depth) * axis.stride +
                       iota(builder, axis.kernel, 2 + depth) * axis.dilation - axis.pad_begin;
    return broadcast_to(cast(places, DType::f32), shape);
  };
  return reshape(concat({coordinate(window.width, 0), coordinate(window.height, 1)}, -1),
                 {window.output_pixels(), 2 * window.taps()});
}

/// Swaps the elements in pairs along the last of three axes.
Var swap_neighbours(const ExpandContext& context, Var x) {
  const Tensor sources({DType::i64, {x.shape()[2], 1}});
  for (int64_t i = 0; int64_t & source : sources.elements<int64_t>()) source = i++ ^ 1;
  const Var indices = x.builder().constant(sources);
  return context.allows_fused_operators() ? resize_image(x, {{2, indices}})
                                          : gather(x, squeeze(indices, {1}), 2);
}

}  // namespace

std::vector<Var> DeformConv::expand(const ExpandContext& context) const {
  Builder& builder = context.builder();
  const Shape x = context.input(kX).shape();
  const Shape weights = context.input(kWeights).shape();
  require_supported(weights.rank() == 4, "only 2-D kernels are supported, not the weights {}",
                    weights);
  require(groups >= 1 && offset_groups >= 1, "there must be at least one group");
  const dnn::Window axes = window.slide(x, weights.slice(2, 4));
  const Shape y = window_output_shape(axes, x, weights[0]);
  const int64_t images = checked_mul(x[0], offset_groups);
  const int64_t pixels = checked_mul(y[2], y[3]);

  // With the taps of a pixel together, the samples are the rows of a product, and need no copy.
  const int64_t taps = axes.taps();
  const auto by_pixel = [&](Var planes, int64_t count) {
    return transpose(reshape(planes, {images, count, pixels}), {0, 2, 1});
  };
  const Var offsets = by_pixel(cast(context.input(kOffsets), DType::f32), 2 * taps);
  const Var points = reshape(swap_neighbours(context, offsets) + regular_points(builder, axes),
                             {images, pixels, taps, 2});
  Var samples =
      builder.add(GridSample{.coordinates = GridSample::Coordinates::pixels},
                  {reshape(context.input(kX), {images, x[1] / offset_groups, x[2], x[3]}), points});
  if (context.has_input(kFactors))
    samples = samples * unsqueeze(by_pixel(context.input(kFactors), taps), {1});

  const int64_t depth = weights[1] * taps;
  const Var patches =
      transpose(reshape(samples, {x[0], groups, weights[1], pixels, taps}), {0, 1, 3, 4, 2});
  const Var filters = transpose(
      reshape(context.input(kWeights), {groups, y[1] / groups, weights[1], taps}), {0, 3, 2, 1});
  const Var sums = matmul(reshape(patches, {x[0], groups, pixels, depth}),
                          reshape(filters, {groups, depth, y[1] / groups}));
  const Var product = reshape(transpose(sums, {0, 1, 3, 2}), y);
  return {context.has_input(kBias) ? product + reshape(context.input(kBias), {y[1], 1, 1})
                                   : product};
}

}  // namespace wrenlite::ops

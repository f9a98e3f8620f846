#include "ops/layers/deform_conv.h"

#include "ops/image/grid_sample.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {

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

  const Var offsets = reshape(cast(context.input(kOffsets), DType::f32),
                              {images, weights[2], weights[3], 2, y[2], y[3]});
  const auto coordinate = [&](int index, const dnn::WindowAxis& axis) {
    const Var regular = iota(builder, axis.kernel, 5 - index) * axis.dilation +
                        iota(builder, axis.output, 2 - index) * axis.stride - axis.pad_begin;
    return reshape(slice(offsets, 3, index, index + 1) + cast(regular, DType::f32),
                   {images, axes.taps(), pixels, 1});
  };
  Var patches = builder.add(GridSample{.coordinates = GridSample::Coordinates::pixels},
                            {reshape(context.input(kX), {images, x[1] / offset_groups, x[2], x[3]}),
                             concat({coordinate(1, axes.width), coordinate(0, axes.height)}, 3)});
  if (context.has_input(kFactors)) {
    patches = patches * reshape(context.input(kFactors), {images, 1, axes.taps(), pixels});
  }

  const int64_t depth = weights[1] * axes.taps();
  const Var product =
      reshape(matmul(reshape(context.input(kWeights), {groups, y[1] / groups, depth}),
                     reshape(patches, {x[0], groups, depth, pixels})),
              y);
  return {context.has_input(kBias) ? product + reshape(context.input(kBias), {y[1], 1, 1})
                                   : product};
}

}  // namespace wrenlite::ops

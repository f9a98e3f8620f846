#include "ops/megengine/stacked_conv.h"

#include "ops/layers/conv.h"
#include "ops/layers/deform_conv.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

Dims kernel_extents(const Shape& weights) {
  require(weights.rank() >= 4, "the grouped weights {} have no spatial axis", weights);
  return weights.slice(3, weights.rank());
}

Shape with_extents(Shape leading, const Dims& extents) {
  leading.append(extents);
  return leading;
}

Var merge_groups(Var weights) {
  const Shape shape = weights.shape();
  const Dims kernel = kernel_extents(shape);
  return reshape(weights, with_extents({shape[0] * shape[1], shape[2]}, kernel));
}

/// Verifies that a convolution of `x` has the shape `y`, and returns its window.
dnn::Window forward_window(const WindowSpec& spec, const Shape& x, const Shape& weights,
                           const Shape& y) {
  const dnn::Window window = spec.slide(x, kernel_extents(weights));
  require(x[1] == weights[0] * weights[2] &&
              window_output_shape(window, x, weights[0] * weights[1]) == y,
          "convolving {} with {} does not give {}", x, weights, y);
  return window;
}

}  // namespace

std::vector<Var> StackedConv::expand(const ExpandContext& context) const {
  const Var weights = merge_groups(context.input(1));
  return {context.builder().add(Conv{window, context.input(1).shape()[0]},
                                {context.input(0), weights})};
}

std::vector<Var> StackedConvBackwardData::expand(const ExpandContext& context) const {
  const Var gradient = context.input(0);
  const Shape weights = context.input(1).shape();
  const Var merged = merge_groups(context.input(1));
  ConvTranspose op{window, weights[0]};
  if (context.has_input(2)) {
    dnn::Window axes = forward_window(window, context.input(2).shape(), weights, gradient.shape());
    const int rank = gradient.rank() - 2;
    for (int i = 0; i < rank; ++i) {
      const dnn::WindowAxis& axis = spatial_axis(axes, rank, i);
      const int64_t last_read = axis.source(axis.output - 1, axis.kernel - 1);
      op.output_padding.push_back(axis.input + axis.pad_end - 1 - last_read);
    }
  }
  return {context.builder().add(op, {gradient, merged})};
}

/// Convolves x with the gradient as its weights. The batch and channel axes are swapped, and so are
/// the strides and dilations.
std::vector<Var> StackedConvBackwardFilter::expand(const ExpandContext& context) const {
  const Shape x = context.input(0).shape();
  const Shape weights = context.input(2).shape();
  forward_window(window, x, weights, context.input(1).shape());
  const int64_t groups = weights[0];
  const Dims extents = x.slice(2, x.rank());
  const auto swapped = [](Var tensor, int a, int b) {
    Dims order = Dims::iota(tensor.rank());
    std::swap(order[a], order[b]);
    return transpose(tensor, order);
  };

  const Var stacked = reshape(context.input(0), with_extents({x[0], groups, weights[2]}, extents));
  const Var images =
      reshape(swapped(stacked, 0, 2), with_extents({weights[2], groups * x[0]}, extents));
  Conv conv{window, groups};
  std::swap(conv.window.strides, conv.window.dilations);
  Var result = context.builder().add(conv, {images, swapped(context.input(1), 0, 1)});
  for (int axis = 2; axis < x.rank(); ++axis) result = slice(result, axis, 0, weights[axis + 1]);
  return {reshape(swapped(result, 0, 1), weights)};
}

std::vector<Var> StackedDeformConv::expand(const ExpandContext& context) const {
  const Shape weights = context.input(1).shape();
  const Shape factors = context.input(3).shape();
  const int64_t taps = kernel_extents(weights).product();
  require(factors.rank() == 4 && taps > 0, "the factors {} do not suit the weights {}", factors,
          weights);
  return {context.builder().add(
      DeformConv{window, weights[0], factors[1] / taps},
      {context.input(0), merge_groups(context.input(1)), context.input(2), {}, context.input(3)})};
}

}  // namespace wrenlite::ops

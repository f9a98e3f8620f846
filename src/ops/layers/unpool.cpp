#include "ops/layers/unpool.h"

#include "dnn/core/image_kernels.h"
#include "ops/indexing/scatter.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {

std::vector<Var> MaxPoolIndices::expand(const ExpandContext& context) const {
  const DType dtype = context.input(0).dtype();
  if (dtype == DType::f32 || dtype == DType::f64) return {};
  const DType wide = element_bytes(dtype) <= 2 ? DType::f32 : DType::f64;
  return {context.builder().add(*this, {cast(context.input(0), wide)})};
}

void MaxPoolIndices::infer(InferContext& context) const {
  const Shape x = context.input(0).shape;
  const dnn::Window axes = window.slide(x, kernel, ceil_mode);
  context.set_output(0, {DType::i64, window_output_shape(axes, x, x[1])});
}

dnn::Kernel MaxPoolIndices::bind(const BindContext& context) const {
  const Shape& x = context.input(0).shape;
  return context.kernels().image().max_pool_indices(
      {context.input(0).dtype, x[0] * x[1], window.slide(x, kernel, ceil_mode), column_major},
      context.threads());
}

std::vector<Var> MaxUnpool::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  Shape shape = x.shape();
  dnn::Window axes = window.describe_axes(shape, kernel);
  for (int i = 0; i < kernel.rank(); ++i) {
    const dnn::WindowAxis& axis = spatial_axis(axes, kernel.rank(), i);
    shape[i + 2] =
        checked_mul(axis.input - 1, axis.stride) + axis.kernel - axis.pad_begin - axis.pad_end;
  }
  // The indices are for the given shape, as in PyTorch and ONNX Runtime. ONNX's own test differs.
  if (context.has_input(2)) shape = context.dims(2);
  TensorType{x.dtype(), shape}.bytes();
  const Var zeros = broadcast_to(scalar_like(x, 0), {shape.product()});
  return {reshape(context.builder().add(ScatterElements{},
                                        {zeros, reshape(context.input(1), {-1}), reshape(x, {-1})}),
                  shape)};
}

std::vector<Var> Col2Im::expand(const ExpandContext& context) const {
  Builder& builder = context.builder();
  const Var patches = context.input(0);
  const Shape given = patches.shape();
  const Dims extents = context.dims(1);
  const bool is_matrix = context.has_input(2);
  const int rank = is_matrix ? 3 : 2 + 2 * extents.rank();
  require(given.rank() == rank, "the patches {} must have rank {}", given, rank);
  const Dims kernel = is_matrix ? context.dims(2) : given.slice(2 + extents.rank(), rank);
  Shape padded = {given[0], 1};
  padded.append(extents);
  TensorType{patches.dtype(), padded}.bytes();
  dnn::Window axes = window.slide(padded, kernel);
  padded[1] = is_matrix ? given[1] / axes.taps() : given[1];
  require(is_matrix || given.slice(0, padded.rank()) == window_output_shape(axes, padded, given[1]),
          "{} are not the patches of images of {}", given, extents);
  require(!is_matrix || given[2] == axes.output_pixels(),
          "the image has {} positions, but the patches are {}", axes.output_pixels(), given);
  if (context.allows_fused_operators() && is_matrix && patches.dtype() == DType::f32) {
    require(given[1] % axes.taps() == 0, "{} are not patches of {} taps", given, axes.taps());
    return {};
  }

  // Where each tap of each position lands in the padded image, as a matrix {taps, positions}.
  Var places = iota(builder, 1, 2);
  for (int i = 0; i < kernel.rank(); ++i) {
    const dnn::WindowAxis& axis = spatial_axis(axes, kernel.rank(), i);
    padded[i + 2] += axis.pad_begin + axis.pad_end;
    const Shape before = places.shape();
    places = reshape(unsqueeze(places, {1, 3}) * padded[i + 2] +
                         iota(builder, axis.kernel, 3) * axis.dilation +
                         iota(builder, axis.output) * axis.stride,
                     {before[0] * axis.kernel, checked_mul(before[1], axis.output)});
  }
  // The patches are added in the order in which they lie, which decides how the sums round.
  if (!is_matrix) places = transpose(places, {1, 0});
  const Shape updates = {padded[0] * padded[1], places.shape().product()};
  const Var zeros =
      broadcast_to(scalar_like(patches, 0), {updates[0], padded.slice(2, padded.rank()).product()});
  Var y = reshape(
      builder.add(ScatterElements{1, Combine::add},
                  {zeros, broadcast_to(reshape(places, {-1}), updates), reshape(patches, updates)}),
      padded);
  for (int i = 0; i < kernel.rank(); ++i) {
    const dnn::WindowAxis& axis = spatial_axis(axes, kernel.rank(), i);
    y = slice(y, i + 2, axis.pad_begin, axis.pad_begin + axis.input);
  }
  return {y};
}

void Col2Im::infer(InferContext& context) const {
  const Shape patches = context.input(0).shape;
  Shape y = {patches[0], patches[1] / context.dims(2).product()};
  y.append(context.dims(1));
  context.set_output(0, {DType::f32, y});
}

dnn::Kernel Col2Im::bind(const BindContext& context) const {
  const Shape& y = context.output(0).shape;
  return context.kernels().image().sum_patches({y[0] * y[1], window.slide(y, context.dims(2))});
}

}  // namespace wrenlite::ops

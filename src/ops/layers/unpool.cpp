#include "ops/layers/unpool.h"

#include <cmath>

#include "dnn/core/budget.h"
#include "ops/indexing/scatter.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

/// The index within one channel of the first largest element under an output pixel's window.
int64_t find_largest(const dnn::Window& window, const double* x, int64_t pixel, bool column_major) {
  const auto& [depth, height, width] = window;
  const int64_t oz = pixel / width.output / height.output;
  const int64_t oy = pixel / width.output % height.output;
  const int64_t ox = pixel % width.output;
  const dnn::IndexRange planes = depth.taps_inside(oz);
  const dnn::IndexRange rows = height.taps_inside(oy);
  const dnn::IndexRange columns = width.taps_inside(ox);
  const double* best = nullptr;
  int64_t index = 0;
  for (int64_t kz = planes.begin; kz < planes.end; ++kz) {
    for (int64_t ky = rows.begin; ky < rows.end; ++ky) {
      for (int64_t kx = columns.begin; kx < columns.end; ++kx) {
        const int64_t z = depth.source(oz, kz);
        const int64_t y = height.source(oy, ky);
        const int64_t column = width.source(ox, kx);
        const double* element = x + (z * height.input + y) * width.input + column;
        if (best != nullptr && (*element <= *best || std::isnan(*best))) continue;
        best = element;
        index = column_major ? (column * height.input + y) * depth.input + z : element - x;
      }
    }
  }
  return index;
}

}  // namespace

std::vector<Var> MaxPoolIndices::expand(const ExpandContext& context) const {
  if (context.input(0).dtype() == DType::f64) return {};
  return {context.builder().add(*this, {cast(context.input(0), DType::f64)})};
}

void MaxPoolIndices::infer(InferContext& context) const {
  const Shape x = context.input(0).shape;
  const dnn::Window axes = window.slide(x, kernel, ceil_mode);
  context.set_output(0, {DType::i64, window_output_shape(axes, x, x[1])});
}

dnn::Kernel MaxPoolIndices::bind(const BindContext& context) const {
  return {[axes = window.slide(context.input(0).shape, kernel, ceil_mode),
           size = context.output(0).shape.product(),
           order = column_major](const dnn::Frame& frame) {
    for (int64_t i = 0; i < size; ++i) {
      checkpoint();
      const int64_t first = i / axes.output_pixels() * axes.input_pixels();
      frame.out<int64_t>(0)[i] =
          first + find_largest(axes, frame.in<double>(0) + first, i % axes.output_pixels(), order);
    }
  }};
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
  // ONNX's tests take the indices to be for the shape that the window implies, and ONNX Runtime
  // for the given one.
  require(!context.has_input(2) || context.dims(2) == shape,
          "an output_shape other than {} is not supported: runtimes disagree on what it means",
          shape);
  const Var zeros = broadcast_to(scalar_like(x, 0), {shape.product()});
  return {reshape(context.builder().add(ScatterElements{},
                                        {zeros, reshape(context.input(1), {-1}), reshape(x, {-1})}),
                  shape)};
}

std::vector<Var> Col2Im::expand(const ExpandContext& context) const {
  Builder& builder = context.builder();
  const Var patches = context.input(0);
  const Dims kernel = context.dims(2);
  require(patches.rank() == 3, "the patches {} must have rank 3", patches.shape());
  Shape padded = {patches.shape()[0], 1};
  padded.append(context.dims(1));
  TensorType{patches.dtype(), padded}.bytes();
  dnn::Window axes = window.slide(padded, kernel);
  padded[1] = patches.shape()[1] / axes.taps();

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
  require(patches.shape()[2] == places.shape()[1],
          "the image has {} positions, but the patches are {}", places.shape()[1], patches.shape());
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

}  // namespace wrenlite::ops

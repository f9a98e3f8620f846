#include "ops/layers/layer_norm.h"

#include "ops/layers/normalization.h"
#include "ops/layers/pool.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

Var widened(Var x) {
  require(is_float(x.dtype()), "expected floats, got {}", x.dtype());
  return cast(x, x.dtype() == DType::f64 ? DType::f64 : DType::f32);
}

/// {N, C, pixels}.
Shape image_shape(const Shape& x) {
  require(x.rank() >= 2, "the input {} has no channel axis", x);
  return {x[0], x[1], x.slice(2, x.rank()).product()};
}

}  // namespace

std::vector<Var> LayerNorm::expand(const ExpandContext& context) const {
  const Var x = widened(context.input(0));
  const int first = x.shape().resolve_axis(axis);
  const Dims axes = Dims::iota(x.rank()).slice(first, x.rank());
  const Shape row = x.shape().slice(first, x.rank());
  bool suits_kernel = x.dtype() == DType::f32;
  const auto parameter = [&](size_t index) -> Var {
    if (!context.has_input(index)) return {};
    const Shape shape = context.input(index).shape();
    require(broadcast(x.shape(), shape) == x.shape(),
            "a scale or bias of {} does not suit the input {}", shape, x.shape());
    suits_kernel = suits_kernel && shape.product() == row.product() &&
                   broadcast(shape, row).product() == row.product();
    return cast(context.input(index), x.dtype());
  };
  const Var scale = parameter(1);
  const Var bias = parameter(2);

  const auto by_kernel = [&] {
    return context.builder().add(Normalize{axis, epsilon, centre}, {x, scale, bias});
  };
  if (suits_kernel && context.output_count() == 1)
    return {cast_like(by_kernel(), context.input(0))};
  // Whatever of this goes unused is dropped as dead code.
  const Var mean = reduce(Reduction::mean, x, axes);
  const Var centred = centre ? x - mean : x;
  const Var variance = reduce(Reduction::mean, centred * centred, axes);
  const Var inverse =
      unary(UnaryFunction::reciprocal, unary(UnaryFunction::sqrt, variance + epsilon));
  Var y = centred * inverse;
  if (scale) y = y * scale;
  if (bias) y = y + bias;
  if (suits_kernel) y = by_kernel();
  return {cast_like(y, context.input(0)), mean, inverse};
}

std::vector<Var> GroupNorm::expand(const ExpandContext& context) const {
  const Var x = widened(context.input(0));
  const Shape image = image_shape(x.shape());
  const int64_t count = groups == 0 ? image[1] : groups;
  require(count > 0 && image[1] % count == 0, "{} groups do not divide {} channels", count,
          image[1]);
  const Var grouped = reshape(x, {image[0], count, image[1] / count, image[2]});
  const auto parameter = [&](size_t index) {
    const int64_t size = context.input(index).shape().product();
    require(size == count || size == image[1], "a scale or bias of {} does not suit {} channels",
            size, image[1]);
    return reshape(cast(context.input(index), x.dtype()), {count, size / count, 1});
  };
  Var y = context.builder().add(LayerNorm{2, epsilon}, {grouped});
  if (context.has_input(1)) y = y * parameter(1);
  if (context.has_input(2)) y = y + parameter(2);
  return {cast_like(reshape(y, x.shape()), context.input(0))};
}

std::vector<Var> LocalResponseNorm::expand(const ExpandContext& context) const {
  const Var x = widened(context.input(0));
  require(size > 0, "the size must be positive, not {}", size);
  // The window slides along the channels, so they play the part of space.
  const Var squares = transpose(reshape(x * x, image_shape(x.shape())), {0, 2, 1});
  const Pool window{.mode = dnn::PoolMode::average_with_padding,
                    .kernel = {size},
                    .window = {.pads_begin = {(size - 1) / 2}, .pads_end = {size / 2}}};
  const Var means =
      reshape(transpose(context.builder().add(window, {squares}), {0, 2, 1}), x.shape());
  const Var factor = binary(BinaryFunction::pow, means * alpha + bias, scalar_like(x, -beta));
  return {cast_like(x * factor, context.input(0))};
}

}  // namespace wrenlite::ops

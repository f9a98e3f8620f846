#include "ops/integer_product.h"

#include "dnn/reference/quantized.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

enum Input { kX, kWeights, kXZeroPoint, kWeightsZeroPoint, kBias };

/// A vector of zero points runs along the axis that has `axes_after` behind it.
Var centred(Var x, Var zero_point, int axes_after) {
  require(x.dtype() == DType::i8 || x.dtype() == DType::u8, "expected int8 or uint8, got {}",
          x.dtype());
  const Var wide = cast(x, DType::i16);
  if (!zero_point) return wide;
  if (zero_point.shape().product() == 1) zero_point = reshape(zero_point, {});
  for (int i = zero_point.rank() == 1 ? axes_after : 0; i > 0; --i)
    zero_point = unsqueeze(zero_point, {1});
  require(zero_point.dtype() == x.dtype() && broadcast(x.shape(), zero_point.shape()) == x.shape(),
          "a zero point of {} does not suit {}", zero_point.type(), x.type());
  return wide - cast(zero_point, DType::i16);
}

Dims kernel_extents(const Shape& weights) {
  require(weights.rank() >= 3, "the weights {} have no spatial axis", weights);
  return weights.slice(1, weights.rank() - 1);
}

}  // namespace

std::vector<Var> IntegerConv::expand(const ExpandContext& context) const {
  const int rank = context.input(kWeights).rank();
  kernel_extents(context.input(kWeights).shape());
  const Var x = centred(context.input(kX), context.optional_input(kXZeroPoint), rank - 2);
  const Var weights =
      centred(context.input(kWeights), context.optional_input(kWeightsZeroPoint), rank - 1);
  return {context.builder().add(
      Int16Conv{window, groups},
      {x, transpose(weights, channels_last(rank)), context.optional_input(kBias)})};
}

void Int16Conv::infer(InferContext& context) const {
  const Shape x = context.input(kX, DType::i16).shape;
  const Shape weights = context.input(kWeights, DType::i16).shape;
  const dnn::Window axes = window.slide(x, kernel_extents(weights));
  require(groups >= 1 && weights[0] % groups == 0 && x[1] == checked_mul(weights.back(), groups),
          "{} groups of {} channels and {} filters do not suit the input {}", groups,
          weights.back(), weights[0], x);
  if (context.has_input(2)) {
    const Shape bias = context.input(2, DType::i32).shape;
    require(bias == Shape{weights[0]}, "the bias {} does not suit {} filters", bias, weights[0]);
  }
  context.set_output(0, {DType::i32, window_output_shape(axes, x, weights[0])});
}

void Int16Conv::layout(LayoutContext& context) const {
  const auto rule = LayoutRule::rows(channels_last(context.input(kX).shape.rank()));
  context.accept(kX, rule);
  context.produce(0, rule);
}

dnn::Kernel Int16Conv::bind(const BindContext& context) const {
  const Layout& x = context.input(kX);
  const Layout& y = context.output(0);
  return dnn::integer_conv(
      {.batch = x.shape[0],
       .in_channels = x.shape[1],
       .out_channels = y.shape[1],
       .groups = groups,
       .window = window.slide(x.shape, kernel_extents(context.input(kWeights).shape)),
       .x_pitch = pixel_pitch(x),
       .y_pitch = pixel_pitch(y)},
      context.threads());
}

std::vector<Var> IntegerMatMul::expand(const ExpandContext& context) const {
  const Var a = centred(context.input(kX), context.optional_input(kXZeroPoint), 1);
  const Var b = centred(context.input(kWeights), context.optional_input(kWeightsZeroPoint), 0);
  require(a.rank() > 0 && b.rank() > 0, "cannot multiply {} by {}", a.shape(), b.shape());
  Dims swapped = Dims::iota(b.rank());
  if (b.rank() > 1) std::swap(swapped[b.rank() - 1], swapped[b.rank() - 2]);
  Var y = context.builder().add(Int16MatMul{},
                                {a.rank() == 1 ? unsqueeze(a, {0}) : a,
                                 b.rank() == 1 ? unsqueeze(b, {0}) : transpose(b, swapped)});
  if (a.rank() == 1) y = squeeze(y, {-2});
  return {b.rank() == 1 ? squeeze(y, {-1}) : y};
}

void Int16MatMul::infer(InferContext& context) const {
  const Shape a = context.input(kX, DType::i16).shape;
  const Shape b = context.input(kWeights, DType::i16).shape;
  require(a.rank() >= 2 && b.rank() >= 2 && a.back() == b.back(),
          "cannot multiply {} by the transpose of {}", a, b);
  Shape y = broadcast(a.slice(0, a.rank() - 2), b.slice(0, b.rank() - 2));
  y.append({a[a.rank() - 2], b[b.rank() - 2]});
  context.set_output(0, {DType::i32, y});
}

dnn::Kernel Int16MatMul::bind(const BindContext& context) const {
  Layout b = context.input(kWeights);
  const int last = b.shape.rank() - 1;
  std::swap(b.shape[last], b.shape[last - 1]);
  std::swap(b.strides[last], b.strides[last - 1]);
  return dnn::integer_matmul({.a = context.input(kX), .b = b, .y = context.output(0)});
}

}  // namespace wrenlite::ops

#include "ops/layers/conv.h"

#include "ops/elementwise/elementwise.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum Conv::Input;

Dims kernel_extents(const Shape& weights) {
  require(weights.rank() >= 3, "the weights {} have no spatial axis", weights);
  return weights.slice(2, weights.rank());
}

void set_verified_output(InferContext& context, const dnn::Window& window, int64_t channels) {
  const TensorType y{DType::f32, window_output_shape(window, context.input(kX).shape, channels)};
  if (context.has_input(kBias)) {
    const Shape bias = context.input(kBias, DType::f32).shape;
    require(bias == Shape{channels}, "the bias {} does not suit {} output channels", bias,
            channels);
  }
  if (context.has_input(kResidual)) {
    require(context.input(kResidual) == y, "the residual is {}, but the result is {}",
            context.input(kResidual), y);
  }
  context.set_output(0, y);
}

template <class Op>
dnn::ConvProblem make_problem(const Op& op, const BindContext& context, const dnn::Window& window) {
  dnn::ConvProblem problem =
      describe_convolution(context.input(kX), context.output(0), window, op.groups, op.activation,
                           context.constant(kWeights));
  problem.needs_direct_sums = context.needs_direct_sums;
  if (context.has_input(kResidual)) problem.residual_pitch = pixel_pitch(context.input(kResidual));
  return problem;
}

}  // namespace

void lay_out_convolution(LayoutContext& context, size_t residual) {
  const auto rule = LayoutRule::rows(channels_last(context.input(kX).shape.rank()));
  context.accept(kX, rule);
  context.produce(0, rule);
  if (context.has_input(residual)) {
    context.accept(residual, rule);
    context.may_overwrite(residual);
  }
}

double convolution_count(const Shape& image, const Shape& weights) {
  return 2.0 * image.product() * weights.slice(1, weights.rank()).product();
}

dnn::ConvProblem describe_convolution(const Layout& x, const Layout& y, const dnn::Window& window,
                                      int64_t groups, const dnn::Activation& activation,
                                      const Tensor& constant_weights) {
  return {.batch = x.shape[0],
          .in_channels = x.shape[1],
          .out_channels = y.shape[1],
          .groups = groups,
          .window = window,
          .x_pitch = pixel_pitch(x),
          .y_pitch = pixel_pitch(y),
          .activation = activation,
          .constant_weights = constant_weights};
}

FloatRoles Conv::float_roles() const { return product_roles(activation); }

std::vector<Var> Conv::expand(const ExpandContext& context) const {
  return widen_half_floats(context, *this);
}

void Conv::infer(InferContext& context) const {
  const Shape x = context.input(kX, DType::f32).shape;
  const Shape weights = context.input(kWeights, DType::f32).shape;
  const dnn::Window axes = window.slide(x, kernel_extents(weights));
  require(groups >= 1 && weights[0] % groups == 0, "{} groups do not divide {} output channels",
          groups, weights[0]);
  require(x[1] == checked_mul(weights[1], groups),
          "expected {} input channels, but the input is {}", checked_mul(weights[1], groups), x);
  set_verified_output(context, axes, weights[0]);
}

void Conv::layout(LayoutContext& context) const { lay_out_convolution(context, kResidual); }

double Conv::operation_count(const NodeOperands& operands) const {
  return convolution_count(operands.output(0).shape, operands.input(1).shape);
}

dnn::Kernel Conv::bind(const BindContext& context) const {
  const dnn::Window axes =
      window.slide(context.input(kX).shape, kernel_extents(context.input(kWeights).shape));
  return context.kernels().conv(make_problem(*this, context, axes), context.threads());
}

dnn::Window ConvTranspose::window_for(const Shape& x, const Shape& weights) const {
  dnn::Window axes = window.describe_axes(x, kernel_extents(weights));
  const int rank = x.rank() - 2;
  for (int i = 0; i < rank; ++i) {
    dnn::WindowAxis& axis = spatial_axis(axes, rank, i);
    const int64_t extra = (axis.kernel - 1) * axis.dilation + 1 +
                          window_attribute("the output pads", output_padding, rank, i, 0);
    const int64_t uncut = checked_add(checked_mul(axis.input - 1, axis.stride), extra);
    axis.output = uncut - axis.pad_begin - axis.pad_end;
    if (output_extents.rank() == 0 && window.auto_pad == AutoPad::none) continue;
    axis.output = output_extents.rank() == 0
                      ? checked_mul(axis.input, axis.stride)
                      : window_attribute("the output's extents", output_extents, rank, i, 1);
    const int64_t total = std::max<int64_t>(uncut - axis.output, 0);
    axis.pad_begin = (window.auto_pad == AutoPad::same_upper ? total : total + 1) / 2;
    axis.pad_end = uncut - axis.output - axis.pad_begin;
  }
  return axes;
}

FloatRoles ConvTranspose::float_roles() const { return product_roles(activation); }

std::vector<Var> ConvTranspose::expand(const ExpandContext& context) const {
  return widen_half_floats(context, *this);
}

void ConvTranspose::infer(InferContext& context) const {
  const Shape x = context.input(kX, DType::f32).shape;
  const Shape weights = context.input(kWeights, DType::f32).shape;
  const dnn::Window axes = window_for(x, weights);
  require(x[1] == weights[0], "expected {} input channels, but the input is {}", weights[0], x);
  require(groups >= 1 && x[1] % groups == 0, "{} groups do not divide {} input channels", groups,
          x[1]);
  set_verified_output(context, axes, checked_mul(weights[1], groups));
}

void ConvTranspose::layout(LayoutContext& context) const {
  lay_out_convolution(context, kResidual);
}

double ConvTranspose::operation_count(const NodeOperands& operands) const {
  return convolution_count(operands.input(kX).shape, operands.input(kWeights).shape);
}

dnn::Kernel ConvTranspose::bind(const BindContext& context) const {
  const dnn::Window axes = window_for(context.input(kX).shape, context.input(kWeights).shape);
  return context.kernels().conv_transpose(make_problem(*this, context, axes), context.threads());
}

}  // namespace wrenlite::ops

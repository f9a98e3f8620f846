#include "ops/fused/fused.h"

#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/layers/normalization.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

void FusedAttention::layout(LayoutContext& context) const {
  const auto contiguous_rows = [&](size_t index) {
    return LayoutRule::lines(row_major(context.input(index).shape.rank()));
  };
  const AxisOrder query_order = context.accept(0, contiguous_rows(0)).order();
  context.accept_any(1);
  context.accept_any(2);
  if (context.has_input(3)) context.accept(3, contiguous_rows(3));
  // Heads that lie side by side in the queries do so in the result, where they are merged next.
  const int rank = context.output(0).shape.rank();
  const bool follows = query_order.rank() == rank && query_order.back() == rank - 1;
  context.produce(0, LayoutRule::lines(follows ? query_order : row_major(rank)));
}

double FusedAttention::operation_count(const NodeOperands& operands) const {
  const int64_t width = operands.output(0).shape.back();
  const double scores = elements(operands.output(0)) / width * operands.input(1).shape.back();
  return scores *
         (2.0 * operands.input(0).shape.back() + Softmax::kOperationsPerElement + 2.0 * width);
}

dnn::Kernel FusedAttention::bind(const BindContext& context) const {
  Layout mask = context.output(0);
  mask.shape[mask.shape.rank() - 1] = context.input(1).shape.back();
  mask.strides = context.has_input(3) ? context.input(3).broadcast_strides(mask.shape)
                                      : Dims::filled(mask.shape.rank(), 0);
  return context.kernels().attention({context.input(0), context.input(1), context.input(2),
                                      context.output(0), mask, scale, zeroes_nan},
                                     context.threads());
}

FloatRoles ConvChain::float_roles() const { return layers.back().float_roles(); }

void ConvChain::layout(LayoutContext& context) const { lay_out_convolution(context, 1); }

double ConvChain::operation_count(const NodeOperands& operands) const {
  double total = 0;
  Shape image = operands.input(0).shape;
  for (size_t i = 0; i < layers.size(); ++i) {
    const Shape& weights = operands.input(dnn::ConvChainProblem::weights_input(i)).shape;
    image =
        window_output_shape(layers[i].window.slide(image, weights.slice(2, 4)), image, weights[0]);
    total += convolution_count(image, weights);
  }
  return total;
}

dnn::Kernel ConvChain::bind(const BindContext& context) const {
  dnn::ConvChainProblem problem;
  Layout x = context.input(0);
  for (size_t i = 0; i < layers.size(); ++i) {
    const Tensor weights = context.constant(dnn::ConvChainProblem::weights_input(i));
    const dnn::Window window = layers[i].window.slide(x.shape, weights.shape().slice(2, 4));
    const TensorType result{DType::f32, window_output_shape(window, x.shape, weights.shape()[0])};
    const Layout y =
        i + 1 == layers.size() ? context.output(0) : Layout::dense(result, channels_last(4));
    problem.layers.push_back(
        describe_convolution(x, y, window, layers[i].groups, layers[i].activation, weights));
    x = y;
  }
  if (context.has_input(1)) problem.layers.back().residual_pitch = pixel_pitch(context.input(1));
  return context.kernels().conv_chain(problem, context.threads());
}

FloatRoles ElementwiseChain::float_roles() const {
  Scrutiny most = Scrutiny::none;
  for (const dnn::ChainStep& step : steps) {
    const bool divides_by_scalar = step.function == BinaryFunction::div && !step.input &&
                                   !step.other_comes_first && std::isnormal(step.scalar);
    if (divides_by_scalar) continue;
    most = std::max(
        most, step.function ? scrutiny_of(*step.function) : scrutiny_of(step.activation.function));
  }
  return {.inputs = FloatRoles::kAll, .scrutiny = most};
}

void ElementwiseChain::layout(LayoutContext& context) const { lay_out_elementwise(context); }

double ElementwiseChain::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0)) * steps.size();
}

dnn::Kernel ElementwiseChain::bind(const BindContext& context) const {
  dnn::ElementwiseChainProblem problem{.steps = steps, .y = context.output(0)};
  for (size_t i = 0; i < context.input_count(); ++i) problem.inputs.push_back(context.input(i));
  return context.kernels().elementwise_chain(problem);
}

}  // namespace wrenlite::ops

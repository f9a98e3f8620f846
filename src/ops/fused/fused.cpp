#include "ops/fused/fused.h"

#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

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
  dnn::ElementwiseChainProblem problem{.steps = {steps.begin(), steps.end()},
                                       .y = context.output(0)};
  for (size_t i = 0; i < context.input_count(); ++i) problem.inputs.push_back(context.input(i));
  return context.kernels().elementwise_chain(problem);
}

}  // namespace wrenlite::ops

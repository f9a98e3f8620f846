#include "ops/layers/pool.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> Pool::expand(const ExpandContext& context) const {
  return widen_half_floats(context, *this);
}

void Pool::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  require(mode == dnn::PoolMode::max || is_float(x.dtype), "cannot average {}", x.dtype);
  const dnn::Window axes = window.slide(x.shape, kernel, ceil_mode);
  context.set_output(0, {x.dtype, window_output_shape(axes, x.shape, x.shape[1])});
}

void Pool::layout(LayoutContext& context) const {
  const auto rule = LayoutRule::rows(channels_last(kernel.rank() + 2));
  context.accept(0, rule);
  context.produce(0, rule);
}

double Pool::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0)) * kernel.product();
}

dnn::Kernel Pool::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  return context.kernels().pool({.mode = mode,
                                 .dtype = x.dtype,
                                 .batch = x.shape[0],
                                 .channels = x.shape[1],
                                 .window = window.slide(x.shape, kernel, ceil_mode),
                                 .x_pitch = pixel_pitch(x),
                                 .y_pitch = pixel_pitch(context.output(0))});
}

std::vector<Var> GlobalPool::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  require(x.rank() >= 3, "the input {} has no spatial axis", x.shape());
  return {reduce(reduction, x, Dims::iota(x.rank()).slice(2, x.rank()))};
}

}  // namespace wrenlite::ops

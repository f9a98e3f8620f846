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
  // Whether lines are so much longer than pixels that transposing would not pay.
  constexpr int64_t kLongLine = 128;
  const Layout& x = context.input(0);
  const AxisOrder order = channels_last(x.shape.rank());
  const bool stays_planar = x.dtype == DType::f32 && x.is_dense() && !x.row_pitch(order) &&
                            x.shape.back() >= std::min(kLongLine, 8 * x.shape[1]);
  const auto rule =
      stays_planar ? LayoutRule::dense(row_major(order.rank())) : LayoutRule::rows(order);
  context.accept(0, rule);
  context.produce(0, rule);
}

double Pool::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0)) * kernel.product();
}

dnn::Kernel Pool::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const Layout& y = context.output(0);
  dnn::PoolProblem problem{.mode = mode,
                           .dtype = x.dtype,
                           .batch = x.shape[0],
                           .channels = x.shape[1],
                           .window = window.slide(x.shape, kernel, ceil_mode)};
  const AxisOrder order = channels_last(x.shape.rank());
  if (x.row_pitch(order) && y.row_pitch(order)) {
    problem.x_pitch = pixel_pitch(x);
    problem.y_pitch = pixel_pitch(y);
  } else {
    // Each plane is an image of one channel.
    problem.batch *= problem.channels;
    problem.channels = problem.x_pitch = problem.y_pitch = 1;
  }
  return context.kernels().pool(problem);
}

std::vector<Var> GlobalPool::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  require(x.rank() >= 3, "the input {} has no spatial axis", x.shape());
  return {reduce(reduction, x, Dims::iota(x.rank()).slice(2, x.rank()))};
}

}  // namespace wrenlite::ops

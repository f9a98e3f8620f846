#include "ops/megengine/assert_within.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {

void AssertWithin::infer(InferContext& context) const {
  const Shape error = context.input(1, DType::f32).shape;
  require(error.product() == 1, "the error must be one value, not {}", error);
  context.set_output(0, context.input(0));
}

dnn::Kernel AssertWithin::bind(const BindContext& context) const {
  dnn::Kernel kernel = context.kernels().copy({context.input(0), context.output(0)});
  kernel.run = [copy = kernel.run, limit = tolerance](const dnn::Frame& frame) {
    const float error = *frame.in<float>(1);
    require(error >= 0 && error <= limit,
            "a result differs from its expected value by {}, but only {} is allowed", error, limit);
    copy(frame);
  };
  return kernel;
}

}  // namespace wrenlite::ops

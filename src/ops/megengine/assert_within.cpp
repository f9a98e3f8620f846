#include "ops/megengine/assert_within.h"

#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

void AssertWithin::infer(InferContext& context) const {
  const Shape error = context.input(1, DType::f32).shape;
  require(error.product() == 1, "the error must be one value, not {}", error);
  context.set_output(0, context.input(0));
}

dnn::Kernel AssertWithin::bind(const BindContext& context) const {
  return context.kernels().math().assert_within({context.input(0).bytes(), tolerance});
}

}  // namespace wrenlite::ops

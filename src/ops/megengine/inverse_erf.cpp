#include "ops/megengine/inverse_erf.h"

#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> InverseErf::expand(const ExpandContext& context) const {
  return widen_half_floats(context, *this);
}

void InverseErf::infer(InferContext& context) const {
  context.set_output(0, context.input(0, DType::f32));
}

dnn::Kernel InverseErf::bind(const BindContext& context) const {
  return context.kernels().math().inverse_erf({context.input(0).shape.product(), complementary});
}

}  // namespace wrenlite::ops

#include "ops/math/random.h"

#include <random>

#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

void Random::infer(InferContext& context) const {
  context.set_output(0, {DType::f32, context.dims(0)});
}

dnn::Kernel Random::bind(const BindContext& context) const {
  const auto engine = context.state<dnn::MersenneTwister>(seed ? *seed : std::random_device()());
  return context.kernels().math().random({context.output(0).shape.product(), normal, engine});
}

}  // namespace wrenlite::ops

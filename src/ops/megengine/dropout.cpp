#include "ops/megengine/dropout.h"

#include "dnn/core/dropout.h"
#include "dnn/reference/xoroshiro.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

void verify(float probability, DType dtype) {
  require(probability >= 0 && probability < 1, "the probability {} is outside [0, 1)", probability);
  require(is_float(dtype), "expected floats, got {}", dtype);
}

}  // namespace

void Dropout::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  verify(probability, x.dtype);
  context.set_output(0, x);
  context.set_output(1, {DType::u8, x.shape});
}

dnn::Kernel Dropout::bind(const BindContext& context) const {
  return context.kernels().dropout({context.input(0), probability, context.state<Xoroshiro>(seed)});
}

std::vector<Var> DropoutBackward::expand(const ExpandContext& context) const {
  const Var gradient = context.input(0);
  verify(probability, gradient.dtype());
  const Var kept = cast(reshape(context.input(1), gradient.shape()), DType::boolean);
  return {where(kept, gradient / (1 - probability), scalar_like(gradient, 0))};
}

}  // namespace wrenlite::ops

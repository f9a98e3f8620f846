#include "ops/megengine/dropout.h"

#include "dnn/reference/xoroshiro.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

void verify(float probability, DType dtype) {
  require(probability >= 0 && probability < 1, "the probability {} is outside [0, 1)", probability);
  require(is_float(dtype), "expected floats, got {}", dtype);
}

template <class T>
void drop(const dnn::Frame& frame, int64_t count, float probability, Xoroshiro& random) {
  if constexpr (is_float(dtype_of<T>)) {
    auto* mask = frame.out<uint8_t>(1);
    for (int64_t i = 0; i < count; ++i) {
      const bool kept = random.uniform() >= probability;
      frame.out<T>(0)[i] = T(kept ? frame.in<T>(0)[i] / (1 - probability) : 0);
      if (mask != nullptr) mask[i] = kept ? 1 : 0;
    }
  }
}

}  // namespace

void Dropout::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  verify(probability, x.dtype);
  context.set_output(0, x);
  context.set_output(1, {DType::u8, x.shape});
}

dnn::Kernel Dropout::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const auto run = visit_dtype(x.dtype, []<class T>() { return &drop<T>; });
  const auto random = context.state<Xoroshiro>(seed);
  return {[run, random, count = x.shape.product(), chance = probability](const dnn::Frame& frame) {
    run(frame, count, chance, *random);
  }};
}

std::vector<Var> DropoutBackward::expand(const ExpandContext& context) const {
  const Var gradient = context.input(0);
  verify(probability, gradient.dtype());
  const Var kept = cast(reshape(context.input(1), gradient.shape()), DType::boolean);
  return {where(kept, gradient / (1 - probability), scalar_like(gradient, 0))};
}

}  // namespace wrenlite::ops

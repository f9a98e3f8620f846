#include "ops/megengine/random_draw.h"

#include "dnn/core/math_kernels.h"
#include "dnn/reference/xoroshiro.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

void RandomDraw::infer(InferContext& context) const {
  using enum dnn::Distribution;
  if (distribution == uniform || distribution == normal) {
    return context.set_output(0, {DType::f32, context.dims(0)});
  }
  if (distribution == permutation) {
    const int64_t count = context.value(0).to_int();
    require(count < INT32_MAX, "cannot permute {} numbers", count);
    return context.set_output(0, {DType::i32, {count}});
  }
  const TensorType first = context.input(0, DType::f32);
  require(distribution == poisson || context.input(1) == first,
          "the parameters differ in type or shape");
  context.set_output(0, first);
}

dnn::Kernel RandomDraw::bind(const BindContext& context) const {
  return context.kernels().math().random_draw(
      {context.output(0).shape.product(), distribution, context.state<Xoroshiro>(seed)});
}

}  // namespace wrenlite::ops

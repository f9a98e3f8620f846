#include "ops/indexing/nonzero.h"

#include <algorithm>

#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> NonZero::expand(const ExpandContext& context) const {
  if (context.input(0).dtype() == DType::boolean) return {};
  return {context.builder().add(*this, {cast(context.input(0), DType::boolean)})};
}

void NonZero::infer(InferContext& context) const { context.set_dynamic_output(0); }

dnn::Kernel NonZero::bind(const BindContext& context) const {
  return {[shape = context.input(0).shape](const dnn::Frame& frame) {
    const std::span mask(frame.in<uint8_t>(0), shape.product());
    const int64_t count = std::ssize(mask) - std::count(mask.begin(), mask.end(), 0);
    frame.dynamic_out(0).reset({DType::i64, {shape.rank(), count}});
    const std::span<int64_t> indices = frame.dynamic_out(0).elements<int64_t>();
    for (int64_t flat = 0, found = 0; found < count; ++flat) {
      if (mask[flat] == 0) continue;
      for (int64_t axis = shape.rank() - 1, rest = flat; axis >= 0; rest /= shape[axis--]) {
        indices[axis * count + found] = rest % shape[axis];
      }
      ++found;
    }
  }};
}

}  // namespace wrenlite::ops

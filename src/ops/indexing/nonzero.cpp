#include "ops/indexing/nonzero.h"

#include "dnn/core/indexing.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> NonZero::expand(const ExpandContext& context) const {
  if (context.input(0).dtype() == DType::boolean) return {};
  return {context.builder().add(*this, {cast(context.input(0), DType::boolean)})};
}

void NonZero::infer(InferContext& context) const { context.set_dynamic_output(0); }

dnn::Kernel NonZero::bind(const BindContext& context) const {
  return context.kernels().nonzero({context.input(0).shape});
}

}  // namespace wrenlite::ops

#include "ops/math/determinant.h"

#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> Determinant::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  require(is_float(x.dtype()), "expected floats, got {}", x.dtype());
  if (x.dtype() == DType::f64) return {};
  return {cast_like(context.builder().add(*this, {cast(x, DType::f64)}), x)};
}

void Determinant::infer(InferContext& context) const {
  const Shape x = context.input(0).shape;
  require(x.rank() >= 2 && x[x.rank() - 2] == x.back(), "the matrices {} are not square", x);
  context.set_output(0, {DType::f64, x.slice(0, x.rank() - 2)});
}

dnn::Kernel Determinant::bind(const BindContext& context) const {
  return context.kernels().math().determinant(
      {.count = context.output(0).shape.product(), .size = context.input(0).shape.back()});
}

}  // namespace wrenlite::ops

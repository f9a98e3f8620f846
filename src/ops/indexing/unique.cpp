#include "ops/indexing/unique.h"

#include "dnn/core/math_kernels.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// int64 values that are ordered as those of x are.
Var sort_keys(Var x) {
  const auto constant = [&](int64_t value) { return x.builder().constant(Tensor::scalar(value)); };
  if (x.dtype() == DType::u64)
    return binary(BinaryFunction::bit_xor, cast(x, DType::i64), constant(INT64_MIN));
  if (!is_float(x.dtype())) return cast(x, DType::i64);
  const Var magnitude =
      x.builder().add(BitCast{DType::i64}, {unary(UnaryFunction::abs, cast(x, DType::f64))});
  const Var key = where(binary(BinaryFunction::less, x, scalar_like(x, 0)), -magnitude, magnitude);
  return where(binary(BinaryFunction::equal, x, x), key, constant(INT64_MAX));
}

}  // namespace

std::vector<Var> Unique::expand(const ExpandContext& context) const {
  if (context.input(0).dtype() == DType::i64 && context.output_count() == 3) return {};
  return context.builder().add(*this, {sort_keys(context.input(0))}, 3);
}

void Unique::infer(InferContext& context) const {
  const Shape x = context.input(0).shape;
  context.set_dynamic_output(0);
  context.set_output(1, {DType::i64, {x[x.resolve_axis(axis)]}});
  context.set_dynamic_output(2);
}

dnn::Kernel Unique::bind(const BindContext& context) const {
  const Shape& x = context.input(0).shape;
  const int along = x.resolve_axis(axis);
  return context.kernels().math().unique({split_axes(x, along, along + 1), sorted});
}

}  // namespace wrenlite::ops

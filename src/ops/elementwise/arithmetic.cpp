#include "ops/elementwise/arithmetic.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> ToFloat::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  return {cast(x, x.dtype() == DType::f64 || is_integer(x.dtype()) ? DType::f64 : DType::f32)};
}

std::vector<Var> Power::expand(const ExpandContext& context) const {
  const DType base = context.input(0).dtype();
  const DType exponent = context.input(1).dtype();
  DType common = DType::f64;
  if (base == exponent) {
    common = base;
  } else if (is_integer(base) && is_integer(exponent)) {
    common = DType::i64;
  } else if (is_float(base) && base != DType::f64) {
    common = DType::f32;
  }
  const auto operand = [&](size_t index) { return cast(context.input(index), common); };
  return {cast(binary(BinaryFunction::pow, operand(0), operand(1)), base)};
}

std::vector<Var> BitCast::expand(const ExpandContext& context) const {
  if (to != DType::boolean) return {};
  // A bool must be 0 or 1.
  return {cast(context.builder().add(BitCast{DType::u8}, {context.input(0)}), to)};
}

void BitCast::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  require(element_bytes(x.dtype) == element_bytes(to), "{} and {} differ in size", x.dtype, to);
  context.set_output(0, {to, x.shape});
}

dnn::Kernel BitCast::bind(const BindContext& context) const {
  return context.kernels().copy({context.input(0), context.input(0)});
}

}  // namespace wrenlite::ops

#include "ops/reduction/cumprod.h"

#include "dnn/core/cumsum.h"
#include "ops/operator_kit.h"
#include "ops/reduction/cumsum.h"

namespace wrenlite::ops {

std::vector<Var> CumProd::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  if (is_float(x.dtype()) || element_bytes(x.dtype()) >= 4)
    return widen_half_floats(context, *this);
  require(x.dtype() != DType::boolean, "bool cannot be multiplied");
  return {cast(context.builder().add(*this, {cast(x, DType::i32), context.input(1)}), x.dtype())};
}

void CumProd::infer(InferContext& context) const { CumSum{}.infer(context); }

void CumProd::layout(LayoutContext& context) const { CumSum{}.layout(context); }

double CumProd::operation_count(const NodeOperands& operands) const {
  return CumSum{}.operation_count(operands);
}

dnn::Kernel CumProd::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const int axis = x.shape.resolve_axis(context.constant(1).to_int());
  return context.kernels().cumsum({x.dtype, x.split_in_memory(axis), exclusive, reverse, true});
}

}  // namespace wrenlite::ops

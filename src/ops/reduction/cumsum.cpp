#include "ops/reduction/cumsum.h"

#include "dnn/core/cumsum.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> CumSum::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  if (!is_integer(x.dtype()) || element_bytes(x.dtype()) >= 4) {
    return widen_half_floats(context, *this);
  }
  return {cast(context.builder().add(*this, {cast(x, DType::i32), context.input(1)}), x.dtype())};
}

void CumSum::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  require(x.dtype != DType::boolean, "bool cannot be summed");
  x.shape.resolve_axis(context.value(1).to_int());
  context.set_output(0, x);
}

void CumSum::layout(LayoutContext& context) const {
  context.produce(0, LayoutRule::dense(context.accept_dense(0)));
}

double CumSum::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0));
}

dnn::Kernel CumSum::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const int axis = x.shape.resolve_axis(context.constant(1).to_int());
  return context.kernels().cumsum({x.dtype, x.split_in_memory(axis), exclusive, reverse});
}

}  // namespace wrenlite::ops

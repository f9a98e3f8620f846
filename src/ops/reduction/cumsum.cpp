#include "ops/reduction/cumsum.h"

#include "dnn/core/cumsum.h"
#include "ops/operator_kit.h"
#include "ops/reduction/cumprod.h"

namespace wrenlite::ops {
namespace {

std::vector<Var> widen_scan(const ExpandContext& context, const Operator& op) {
  const Var x = context.input(0);
  if (!is_integer(x.dtype()) || element_bytes(x.dtype()) >= 4) return widen_half_floats(context, op);
  return {cast(context.builder().add(op, {cast(x, DType::i32), context.input(1)}), x.dtype())};
}

void infer_scan(InferContext& context) {
  const TensorType x = context.input(0);
  require(x.dtype != DType::boolean, "bool cannot be summed or multiplied");
  x.shape.resolve_axis(context.value(1).to_int());
  context.set_output(0, x);
}

void lay_out_scan(LayoutContext& context) {
  context.produce(0, LayoutRule::dense(context.accept_dense(0)));
}

dnn::Kernel bind_scan(const BindContext& context, dnn::CumSumProblem problem) {
  const Layout& x = context.input(0);
  problem.dtype = x.dtype;
  problem.split = x.split_in_memory(x.shape.resolve_axis(context.constant(1).to_int()));
  return context.kernels().cumsum(problem);
}

}  // namespace

std::vector<Var> CumSum::expand(const ExpandContext& context) const {
  return widen_scan(context, *this);
}

void CumSum::infer(InferContext& context) const { infer_scan(context); }

void CumSum::layout(LayoutContext& context) const { lay_out_scan(context); }

double CumSum::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0));
}

dnn::Kernel CumSum::bind(const BindContext& context) const {
  return bind_scan(context, {.exclusive = exclusive, .reverse = reverse});
}

std::vector<Var> CumProd::expand(const ExpandContext& context) const {
  return widen_scan(context, *this);
}

void CumProd::infer(InferContext& context) const { infer_scan(context); }

void CumProd::layout(LayoutContext& context) const { lay_out_scan(context); }

double CumProd::operation_count(const NodeOperands& operands) const {
  return elements(operands.output(0));
}

dnn::Kernel CumProd::bind(const BindContext& context) const {
  return bind_scan(context, {.exclusive = exclusive, .reverse = reverse, .multiplies = true});
}

}  // namespace wrenlite::ops

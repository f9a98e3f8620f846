#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> widen_half_floats(const ExpandContext& context, const Operator& op) {
  const DType narrow = context.input(0).dtype();
  if (narrow != DType::f16 && narrow != DType::bf16) return {};
  std::vector<Var> inputs = context.inputs();
  for (Var& input : inputs) {
    if (input && input.dtype() == narrow) input = cast(input, DType::f32);
  }
  std::vector<Var> outputs = context.builder().add(op, inputs, context.output_count());
  // Their types are not known yet if the operator waits for data, such as a computed axis.
  for (Var& output : outputs) output = cast(output, narrow);
  return outputs;
}

Dims resolve_axes(const Dims& axes, int rank) {
  Dims resolved;
  for (const int64_t axis : axes) {
    require(!resolved.contains(resolve_axis(axis, rank)), "axis {} is repeated in {}", axis, axes);
    resolved.push_back(resolve_axis(axis, rank));
  }
  return resolved;
}

}  // namespace wrenlite::ops

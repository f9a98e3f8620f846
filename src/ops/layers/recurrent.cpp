#include "ops/layers/recurrent.h"

#include "dnn/core/quantized.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> Recurrent::expand(const ExpandContext& context) const {
  const Var lengths = context.optional_input(dnn::kLengths);
  if (!lengths || lengths.dtype() == DType::i64) return widen_half_floats(context, *this);
  std::vector<Var> inputs = context.inputs();
  inputs[dnn::kLengths] = cast(lengths, DType::i64);
  return context.builder().add(*this, inputs, context.output_count());
}

void Recurrent::infer(InferContext& context) const {
  const Shape x = context.input(dnn::kProjected, DType::f32).shape;
  const DType given = context.input(dnn::kHiddenWeights).dtype;
  const bool is_quantized = spec.cell == dnn::Cell::lstm && dnn::is_byte(given);
  const Shape weights = context.input(dnn::kHiddenWeights, is_quantized ? given : DType::f32).shape;
  const int64_t directions = bidirectional ? 2 : 1;
  require(x.rank() == 3 && weights.rank() == 2 && weights[0] == x[2] &&
              weights[0] == directions * gate_count(spec.cell) * weights[1],
          "the gates {} and the recurrent weights {} do not suit each other", x, weights);
  Shape state = {x[1], weights[1]};
  Shape states = {x[0], x[1], weights[1]};
  if (bidirectional) {
    state.insert(0, directions);
    states.insert(2, directions);
  }
  const auto verify = [&](size_t index, std::string_view role, const TensorType& expected) {
    if (!context.has_input(index) && index < dnn::kZeroPoints) return;
    require(context.input(index) == expected, "the {} must be {}, not {}", role, expected,
            context.input(index));
  };
  verify(dnn::kHiddenBias, "bias", {DType::f32, {x[2]}});
  verify(dnn::kLengths, "lengths", {DType::i64, {x[1]}});
  verify(dnn::kInitialHidden, "initial state", {DType::f32, state});
  verify(dnn::kInitialCell, "initial cell state", {DType::f32, state});
  verify(dnn::kPeepholes, "peepholes", {DType::f32, {directions * 3 * weights[1]}});
  if (is_quantized) {
    verify(dnn::kZeroPoints, "zero points", {DType::i32, {x[2]}});
    verify(dnn::kWeightScales, "scales", {DType::f32, {x[2]}});
  }
  for (const Activation& activation : {spec.gate, spec.candidate, spec.output}) {
    require(accepts(activation.function, DType::f32), "an activation is not defined for floats");
  }
  context.set_output(0, {DType::f32, states});
  context.set_output(1, {DType::f32, state});
  context.set_output(2, {DType::f32, state});
}

double Recurrent::operation_count(const NodeOperands& operands) const {
  return 2 * elements(operands.input(dnn::kProjected)) *
         operands.input(dnn::kHiddenWeights).shape.back();
}

dnn::Kernel Recurrent::bind(const BindContext& context) const {
  const Shape& y = context.output(0).shape;
  return context.kernels().recurrent(
      {spec, reverse, bidirectional ? 2 : 1, y[0], y[1], y.back(),
       context.constant(dnn::kHiddenWeights), context.input(dnn::kHiddenWeights).dtype},
      context.threads());
}

}  // namespace wrenlite::ops

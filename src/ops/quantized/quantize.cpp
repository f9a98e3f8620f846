#include "ops/quantized/quantize.h"

#include "dnn/core/quantized.h"
#include "dnn/core/quantized_kernels.h"
#include "ops/fused/quantized.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

/// Gives each element of x its own entry of a blocked scale or zero point.
Var unblocked(Var parameter, Shape x, int64_t axis, int64_t block_size) {
  if (block_size == 0 || parameter.shape().product() == 1) return parameter;
  require(block_size > 0, "the block size {} is negative", block_size);
  const int along = x.resolve_axis(axis);
  const Var positions = iota(parameter.builder(), x[along]);
  x[along] = ceil_div(x[along], block_size);
  require(parameter.shape() == x, "blocks of {} need a scale of {}, not {}", block_size, x,
          parameter.shape());
  return gather(parameter, positions / block_size, along);
}

/// The shape in which a scale or zero point broadcasts to x.
Shape spread_shape(const Shape& parameter, const Shape& x, int64_t axis) {
  if (parameter.product() == 1) return {};
  if (parameter == x) return x;
  const int along = x.resolve_axis(axis);
  require(parameter == Shape{x[along]}, "a scale or zero point of {} does not suit axis {} of {}",
          parameter, axis, x);
  Shape shape = Dims::filled(x.rank() - along, 1);
  shape[0] = x[along];
  return shape;
}

void infer_conversion(InferContext& context, int64_t axis, DType from, DType to) {
  const DType integer = context.input(Quantize::kZeroPoint).dtype;
  require(is_integer(integer) && (element_bytes(integer) < 4 || integer == DType::i32),
          "{} is not a quantised type", integer);
  const Shape x = context.input(Quantize::kX, from).shape;
  spread_shape(context.input(Quantize::kScale).shape, x, axis);
  spread_shape(context.input(Quantize::kZeroPoint).shape, x, axis);
  context.set_output(0, {to, x});
}

void keep_order(LayoutContext& context) {
  context.produce(0, LayoutRule::any(context.accept_any(Quantize::kX).order()));
}

dnn::QuantizeProblem make_problem(const BindContext& context, int64_t axis) {
  const Layout& x = context.input(Quantize::kX);
  const auto spread = [&](const Layout& parameter) {
    return Layout::dense({parameter.dtype, spread_shape(parameter.shape, x.shape, axis)});
  };
  return {x, spread(context.input(Quantize::kScale)), spread(context.input(Quantize::kZeroPoint)),
          context.output(0)};
}

}  // namespace

std::vector<Var> Quantize::expand(const ExpandContext& context) const {
  const Var x = context.input(kX);
  const Var scale = context.input(kScale);
  if (block_size == 0 && x.dtype() == DType::f32 && scale.dtype() == DType::f32) return {};
  return {context.builder().add(
      Quantize{axis, 0, ties},
      {cast(x, DType::f32), unblocked(cast(scale, DType::f32), x.shape(), axis, block_size),
       unblocked(context.input(kZeroPoint), x.shape(), axis, block_size)})};
}

void Quantize::infer(InferContext& context) const {
  infer_conversion(context, axis, DType::f32, context.input(kZeroPoint).dtype);
}

void Quantize::layout(LayoutContext& context) const { keep_order(context); }

double Quantize::operation_count(const NodeOperands& operands) const {
  return 2 * elements(operands.output(0));
}

dnn::Kernel Quantize::bind(const BindContext& context) const {
  dnn::QuantizeProblem problem = make_problem(context, axis);
  problem.ties = ties;
  return context.kernels().quantized().quantize(problem);
}

std::vector<Var> Dequantize::expand(const ExpandContext& context) const {
  const Var x = context.input(Quantize::kX);
  const Var scale = context.input(Quantize::kScale);
  const Var zero_point = context.optional_input(Quantize::kZeroPoint);
  if (zero_point && is_float(zero_point.dtype())) {
    const Var shifts = unblocked(cast(zero_point, DType::f32), x.shape(), axis, block_size);
    const Var steps = unblocked(cast(scale, DType::f32), x.shape(), axis, block_size);
    const auto spread = [&](Var v) { return reshape(v, spread_shape(v.shape(), x.shape(), axis)); };
    return {cast_like((cast(x, DType::f32) - spread(shifts)) * spread(steps), scale)};
  }
  if (block_size == 0 && zero_point && scale.dtype() == DType::f32) return {};
  const Var y = context.builder().add(
      Dequantize{axis},
      {x, unblocked(cast(scale, DType::f32), x.shape(), axis, block_size),
       zero_point ? unblocked(zero_point, x.shape(), axis, block_size) : scalar_like(x, 0)});
  return {cast_like(y, scale)};
}

void Dequantize::infer(InferContext& context) const {
  infer_conversion(context, axis, context.input(Quantize::kZeroPoint).dtype, DType::f32);
}

void Dequantize::layout(LayoutContext& context) const { keep_order(context); }

double Dequantize::operation_count(const NodeOperands& operands) const {
  return 2 * elements(operands.output(0));
}

dnn::Kernel Dequantize::bind(const BindContext& context) const {
  return context.kernels().quantized().dequantize(make_problem(context, axis));
}

std::vector<Var> DynamicQuantize::expand(const ExpandContext& context) const {
  const Var x = cast(context.input(Quantize::kX), DType::f32);
  if (context.allows_fused_operators()) {
    const std::vector<Var> range = context.builder().add(ByteRange{}, {x}, 2);
    return {context.builder().add(Quantize{}, {x, range[0], range[1]}), range[0], range[1]};
  }
  const Var zero = scalar_like(x, 0);
  const Var lowest = binary(BinaryFunction::min, reduce(Reduction::min, x, {}, false), zero);
  const Var highest = binary(BinaryFunction::max, reduce(Reduction::max, x, {}, false), zero);
  const Var scale =
      where(binary(BinaryFunction::equal, lowest, highest), zero + 1, (highest - lowest) / 255);
  const Var zero_point = context.builder().add(Quantize{}, {-lowest, scale, cast(zero, DType::u8)});
  return {context.builder().add(Quantize{}, {x, scale, zero_point}), scale, zero_point};
}

}  // namespace wrenlite::ops

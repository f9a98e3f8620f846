#include "ops/integer_product.h"

#include "dnn/reference/integer_product.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum dnn::IntegerInput;

constexpr size_t zero_point_of(size_t index) {
  return index == kIntegers ? kIntegersZeroPoint : kFiltersZeroPoint;
}

/// Verifies an operand, whose zero point is one value or `many` of them.
void verify_operand(const InferContext& context, size_t index, int64_t many) {
  const TensorType x = context.input(index);
  require(x.dtype == DType::i8 || x.dtype == DType::u8, "expected int8 or uint8, got {}", x.dtype);
  if (!context.has_input(zero_point_of(index))) return;
  const Shape zero_point = context.input(zero_point_of(index), x.dtype).shape;
  const bool varies_by_batch =
      zero_point.rank() > 2 && zero_point.slice(0, zero_point.rank() - 2).product() != 1;
  require(zero_point.product() == 1 || (zero_point.product() == many && !varies_by_batch),
          "a zero point of {} for a tensor of {} is not supported", zero_point, x.shape);
}

dnn::IntegerOperand describe_operand(const BindContext& context, size_t index) {
  const size_t zero_point = zero_point_of(index);
  return {context.input(index).dtype == DType::i8,
          context.has_input(zero_point) && context.input(zero_point).shape.product() > 1};
}

dnn::Window slide(const WindowSpec& window, const Shape& x, const Shape& weights) {
  require(weights.rank() >= 3, "the weights {} have no spatial axis", weights);
  return window.slide(x, weights.slice(2, weights.rank()));
}

}  // namespace

void IntegerConv::infer(InferContext& context) const {
  const Shape x = context.input(kIntegers).shape;
  const Shape weights = context.input(kFilters).shape;
  const dnn::Window axes = slide(window, x, weights);
  require(groups >= 1 && weights[0] % groups == 0 && x[1] == checked_mul(weights[1], groups),
          "the weights {} in {} groups do not suit the input {}", weights, groups, x);
  verify_operand(context, kIntegers, 1);
  verify_operand(context, kFilters, weights[0]);
  if (context.has_input(kIntegerBias)) {
    const Shape bias = context.input(kIntegerBias, DType::i32).shape;
    require(bias == Shape{weights[0]}, "the bias {} does not suit {} filters", bias, weights[0]);
  }
  context.set_output(0, {DType::i32, window_output_shape(axes, x, weights[0])});
}

void IntegerConv::layout(LayoutContext& context) const {
  const auto rule = LayoutRule::rows(channels_last(context.input(kIntegers).shape.rank()));
  context.accept(kIntegers, rule);
  context.produce(0, rule);
}

dnn::Kernel IntegerConv::bind(const BindContext& context) const {
  const Layout& x = context.input(kIntegers);
  const Layout& y = context.output(0);
  const dnn::ConvProblem problem{.batch = x.shape[0],
                                 .in_channels = x.shape[1],
                                 .out_channels = y.shape[1],
                                 .groups = groups,
                                 .window = slide(window, x.shape, context.input(kFilters).shape),
                                 .x_pitch = pixel_pitch(x),
                                 .y_pitch = pixel_pitch(y),
                                 .constant_weights = context.constant(kFilters)};
  return dnn::integer_conv(problem, describe_operand(context, kIntegers),
                           describe_operand(context, kFilters), context.kernels(),
                           context.threads());
}

std::vector<Var> IntegerMatMul::expand(const ExpandContext& context) const {
  const bool a_is_vector = context.input(kIntegers).rank() == 1;
  const bool b_is_vector = context.input(kFilters).rank() == 1;
  if (!a_is_vector && !b_is_vector) return {};
  std::vector<Var> inputs = context.inputs();
  if (a_is_vector) inputs[kIntegers] = unsqueeze(inputs[kIntegers], {0});
  if (b_is_vector) inputs[kFilters] = unsqueeze(inputs[kFilters], {1});
  const Var y = context.builder().add(*this, inputs);
  return {squeeze(y, !b_is_vector ? Dims{-2} : a_is_vector ? Dims{-2, -1} : Dims{-1})};
}

void IntegerMatMul::infer(InferContext& context) const {
  const Shape a = context.input(kIntegers).shape;
  const Shape b = context.input(kFilters).shape;
  require(a.rank() >= 2 && b.rank() >= 2 && a.back() == b[b.rank() - 2], "cannot multiply {} by {}",
          a, b);
  require(!context.has_input(kIntegerBias), "it takes no bias");
  verify_operand(context, kIntegers, a[a.rank() - 2]);
  verify_operand(context, kFilters, b.back());
  Shape y = broadcast(a.slice(0, a.rank() - 2), b.slice(0, b.rank() - 2));
  y.append({a[a.rank() - 2], b.back()});
  context.set_output(0, {DType::i32, y});
}

dnn::Kernel IntegerMatMul::bind(const BindContext& context) const {
  const dnn::MatMulProblem problem{.a = context.input(kIntegers),
                                   .b = context.input(kFilters),
                                   .y = context.output(0),
                                   .constant_b = context.constant(kFilters)};
  return dnn::integer_matmul(problem, describe_operand(context, kIntegers),
                             describe_operand(context, kFilters), context.kernels());
}

}  // namespace wrenlite::ops

#include "ops/quantized/weight_only.h"

#include "dnn/core/decoding.h"
#include "dnn/core/quantized_kernels.h"
#include "ops/elementwise/elementwise.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using dnn::CodedMatrix;

enum GatherInput { kIndices, kTableScales = 2, kTableZeroPoints };

/// The zero points follow the scales among the inputs.
void verify_matrix(const InferContext& context, const CodedMatrix& matrix, size_t scales) {
  require(matrix.bits == 4 || matrix.bits == 8, "codes have 4 or 8 bits, not {}", matrix.bits);
  require(matrix.depth > 0 && matrix.columns > 0, "the weights have {} rows and {} columns",
          matrix.depth, matrix.columns);
  require(matrix.block_size > 0 && matrix.block_size % matrix.codes_per_word() == 0,
          "the block size {} is not a positive multiple of {}", matrix.block_size,
          matrix.codes_per_word());
  const auto verify = [&](size_t index, DType dtype, int64_t lines) {
    const Shape wanted = {matrix.strips(), lines, CodedMatrix::kStrip};
    const Shape given = context.input(index, dtype).shape;
    require(given == wanted, "input {} must have the shape {}, not {}", index, wanted, given);
  };
  verify(WeightOnlyMatMul::kCodes, DType::u32, matrix.words());
  verify(scales, DType::f32, matrix.blocks());
  if (!context.has_input(scales + 1)) return;
  const bool are_real = context.input(scales + 1).dtype == DType::f32;
  verify(scales + 1, are_real ? DType::f32 : DType::u8, matrix.blocks());
}

bool is_real(const BindContext& context, size_t zero_points) {
  return context.has_input(zero_points) && context.input(zero_points).dtype == DType::f32;
}

int64_t pitch_of(const Layout& rows) {
  return rows.row_pitch(row_major(rows.shape.rank())).value();
}

int64_t row_length(const Shape& shape) { return shape.rank() == 0 ? 1 : shape.back(); }

int64_t row_count(const Shape& shape) {
  return shape.slice(0, std::max(shape.rank() - 1, 0)).product();
}

}  // namespace

void UnpackBits::verify(const TensorType& packed) const {
  require_supported(bits == 2 || bits == 4 || bits == 8, "integers of {} bits are not supported",
                    bits);
  require(row_padding >= 0, "the padding {} is negative", row_padding);
  TensorType{DType::u8, shape}.bytes();
  const int64_t count = checked_mul(row_count(shape), checked_add(row_length(shape), row_padding));
  const int64_t bytes = ceil_div(count, 8 / bits);
  require(packed.dtype == DType::u8 && packed.bytes() == bytes,
          "{} integers of {} bits need {} of uint8, not {}", shape, bits, bytes, packed);
}

void UnpackBits::infer(InferContext& context) const {
  verify(context.input(0));
  context.set_output(0, {is_signed ? DType::i8 : DType::u8, shape});
}

dnn::Kernel UnpackBits::bind(const BindContext& context) const {
  return context.kernels().quantized().unpack_bits(
      {bits, is_signed, row_count(shape), row_length(shape), row_padding});
}

FloatRoles WeightOnlyMatMul::float_roles() const {
  return {Flow::multiplies, 0, 0, scrutiny_of(activation.function)};
}

void WeightOnlyMatMul::infer(InferContext& context) const {
  verify_matrix(context, b, kScales);
  require(!quantizes_a || dnn::InputBlock::suits(b), "these weights do not suit int8 arithmetic");
  TensorType y = context.input(kA, DType::f32);
  require(y.shape.rank() > 0 && y.shape.back() == b.depth, "cannot multiply {} by {}", y.shape,
          Shape{b.depth, b.columns});
  y.shape[y.shape.rank() - 1] = b.columns;
  if (context.has_input(kBias)) {
    const Shape bias = context.input(kBias, DType::f32).shape;
    require(bias == Shape{b.columns}, "the bias {} does not suit {} columns", bias, b.columns);
  }
  if (context.has_input(kResidual)) {
    require(context.input(kResidual) == y, "the residual is {}, but the result is {}",
            context.input(kResidual), y);
  }
  context.set_output(0, y);
}

void WeightOnlyMatMul::layout(LayoutContext& context) const {
  const auto rule = LayoutRule::rows(row_major(context.input(kA).shape.rank()));
  context.accept(kA, rule);
  context.produce(0, rule);
  if (context.has_input(kResidual)) {
    context.accept(kResidual, rule);
    context.may_overwrite(kResidual);
  }
}

double WeightOnlyMatMul::operation_count(const NodeOperands& operands) const {
  return 2 * elements(operands.output(0)) * operands.input(0).shape.back();
}

dnn::WeightOnlyProblem WeightOnlyMatMul::describe_problem(const BindContext& context) const {
  return {.b = b,
          .has_real_zero_points = is_real(context, kZeroPoints),
          .rows = row_count(context.output(0).shape),
          .a_pitch = pitch_of(context.input(kA)),
          .y_pitch = pitch_of(context.output(0)),
          .residual_pitch = context.has_input(kResidual) ? pitch_of(context.input(kResidual)) : 0,
          .activation = activation,
          .quantizes_a = quantizes_a,
          .constant_scales = context.constant(kScales)};
}

dnn::Kernel WeightOnlyMatMul::bind(const BindContext& context) const {
  return context.kernels().quantized().weight_only_matmul(describe_problem(context),
                                                          context.threads());
}

std::vector<Var> WeightOnlyGather::expand(const ExpandContext& context) const {
  const Var indices = context.input(kIndices);
  require(is_integer(indices.dtype()), "indices must be integers, not {}", indices.dtype());
  if (indices.dtype() == DType::i64) return {};
  std::vector<Var> inputs = context.inputs();
  inputs[kIndices] = cast(indices, DType::i64);
  return {context.builder().add(*this, inputs)};
}

void WeightOnlyGather::infer(InferContext& context) const {
  verify_matrix(context, table, kTableScales);
  Shape shape = context.input(kIndices).shape;
  shape.push_back(table.depth);
  context.set_output(0, {DType::f32, shape});
}

dnn::Kernel WeightOnlyGather::bind(const BindContext& context) const {
  return context.kernels().quantized().weight_only_gather(
      {table, is_real(context, kTableZeroPoints), context.input(kIndices).shape.product()});
}

}  // namespace wrenlite::ops

#include "ops/elementwise/elementwise.h"
#include "dnn/core/selection.h"
#include "formats/mge/elemwise_modes.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"

namespace wrenlite::formats::mge {
namespace {

using enum fb::ElemwiseMode;

bool gives_bool(fb::ElemwiseMode mode) {
  return mode == LT || mode == LEQ || mode == EQ || mode == NEQ || mode == ISNAN || mode == ISINF;
}

/// Quantised inputs must share one scale, and are then treated as plain integers.
void elemwise(Lowering& op) {
  const fb::ElemwiseMode mode = op.param<fb::Elemwise>().mode();
  const DType dtype = op.type(0).dtype;
  std::vector<Var> inputs;
  for (size_t i = 0; i < op.input_count(); ++i) {
    require(op.type(i) == op.type(0), "its inputs differ in type");
    inputs.push_back(op.raw(i));
  }
  const Var y = apply_mode(mode, inputs, dtype);
  op.emit(gives_bool(mode) ? cast(y, dtype) : y);
}

/// What a mode of ElemwiseMultiType does, once its inputs have been converted to one type.
fb::ElemwiseMode plain_mode(uint32_t mode) {
  // The modes before these are for fixed-point arithmetic.
  constexpr uint32_t kFirst = 6;
  static constexpr fb::ElemwiseMode kModes[] = {
      // Quantised.
      ADD, FUSE_ADD_RELU, MUL, MINIMUM, MAXIMUM, SUB, TRUE_DIV, FUSE_ADD_SIGMOID, FUSE_ADD_TANH,
      RELU, ABS, SIGMOID, EXP, TANH, FUSE_MUL_ADD3, FAST_TANH, NEGATE, ACOS, ASIN, CEIL, COS, EXPM1,
      FLOOR, LOG, LOG1P, SIN, ROUND, ERF, ERFINV, ERFC, ERFCINV, ABS_GRAD, FLOOR_DIV, MOD,
      SIGMOID_GRAD, SWITCH_GT0, TANH_GRAD, LT, LEQ, EQ, POW, LOG_SUM_EXP, FAST_TANH_GRAD, ATAN2,
      COND_LEQ_MOV, H_SWISH, FUSE_ADD_H_SWISH, H_SWISH_GRAD,
      // From integers and floats to floats.
      FUSE_MUL_ADD3, MUL, FUSE_MUL_ADD3,
      // Quantised.
      COND_LT_MOV,
      // To bool.
      EQ, NEQ, LT, LEQ, ISNAN, ISINF};
  if (mode < kFirst || mode - kFirst >= std::size(kModes)) refuse("the mode", mode);
  return kModes[mode - kFirst];
}

void elemwise_multi_type(Lowering& op) {
  constexpr uint32_t kFirstToBool = 58;
  const uint32_t mode = op.param<fb::ElemwiseMultiType>().mode();
  const bool compares = mode >= kFirstToBool;
  const DType common = compares && !op.type(0).quantization ? op.type(0).dtype : DType::f32;
  std::vector<Var> inputs;
  for (size_t i = 0; i < op.input_count(); ++i) inputs.push_back(cast(op.real(i), common));
  const Var y = apply_mode(plain_mode(mode), inputs, common);
  op.emit(convert(y, op.output_type({compares ? DType::boolean : DType::f32})));
}

/// Roots, squares and reciprocals arrive as this, and are much faster under their own names.
void constant_power(Lowering& op) {
  const float exponent = op.param<fb::PowC>().exponent();
  const float magnitude = std::abs(exponent);
  Var y = op.input(0);
  if (magnitude != 0.5F && magnitude != 1 && magnitude != 2 && magnitude != 3) {
    return op.emit(binary(BinaryFunction::pow, y, scalar_like(y, exponent)));
  }
  if (magnitude == 0.5F) y = unary(UnaryFunction::sqrt, y);
  if (magnitude == 2) y = unary(UnaryFunction::square, y);
  if (magnitude == 3) y = y * y * y;
  op.emit(exponent < 0 ? unary(UnaryFunction::reciprocal, y) : y);
}

void type_conversion(Lowering& op) {
  const ElementType to = element_type(&op.param<fb::ElementType>());
  op.emit(to == op.type(0) ? op.variable(0) : convert(op.real(0), to));
}

void select(Lowering& op) { op.emit({where(op.input(0), op.input(1), op.input(2)), op.type(1)}); }

/// The mask covers the leading axes of x.
void masked_fill(Lowering& op) {
  const Var x = op.input(0);
  const Var mask = op.input(1);
  const Var ones = shape_of(x) * 0 + 1;
  const Var padded = concat({shape_of(mask), ones}, 0);
  const Var shape = op.add(ops::Slice{}, {padded, ints(op.builder(), {0}), shape_of(ones)});
  op.emit(where(reshape(mask, shape), scalar_like(x, op.param<fb::Fill>().value()), x));
}

template <class Param>
Var clip_to_range(const Lowering& op, Var x) {
  const auto& p = op.param<Param>();
  return op.add(ops::Clip{}, {x, scalar_like(x, p.lowest()), scalar_like(x, p.highest())});
}

Var rounded(Var x) { return unary(UnaryFunction::round_away, x); }

void fake_quant(Lowering& op) {
  const Var steps = rounded(op.input(0) / op.input(1)) + op.input(2);
  op.emit((clip_to_range<fb::FakeQuant>(op, steps) - op.input(2)) * op.input(1));
}

/// Learned step size quantisation, which rounds after adding the zero point.
void lsq(Lowering& op) {
  const Var steps = clip_to_range<fb::Lsq>(op, op.input(0) / op.input(1) + op.input(2));
  op.emit((rounded(steps) - op.input(2)) * op.input(1));
}

/// Trained quantisation thresholds: the second input is the logarithm of the scale.
void tqt(Lowering& op) {
  const Var scale = binary(BinaryFunction::pow, scalar_like(op.input(1), 2), op.input(1));
  op.emit(clip_to_range<fb::Tqt>(op, rounded(op.input(0) / scale)) * scale);
}

constexpr Rule kElementwiseRules[] = {
    {"Elemwise", elemwise},
    {"ElemwiseMultiType", elemwise_multi_type},
    {"FakeQuant", fake_quant},
    {"LSQ", lsq},
    {"MaskedFill", masked_fill},
    {"PowC", constant_power},
    {"TQT", tqt},
    {"TypeCvtV2", type_conversion},
    {"Where", select},
};

}  // namespace

Rules elementwise_rules() { return selected_rules<"mge", kElementwiseRules>(); }

}  // namespace wrenlite::formats::mge

#include "formats/mge/elemwise_modes.h"

#include <cmath>
#include <numbers>

#include "ops/megengine/inverse_erf.h"

namespace wrenlite::formats::mge {
namespace {

using Mode = fb::ElemwiseMode;

struct UnaryMode {
  Mode mode;
  Activation activation;
};

constexpr Activation kHardSwish{UnaryFunction::hard_swish, 1.0F / 6, 0.5F};

constexpr UnaryMode kUnaryModes[] = {
    {Mode::ABS, {UnaryFunction::abs}},
    {Mode::ACOS, {UnaryFunction::acos}},
    {Mode::ACOSH, {UnaryFunction::acosh}},
    {Mode::ASIN, {UnaryFunction::asin}},
    {Mode::ASINH, {UnaryFunction::asinh}},
    {Mode::ATANH, {UnaryFunction::atanh}},
    {Mode::CEIL, {UnaryFunction::ceil}},
    {Mode::COS, {UnaryFunction::cos}},
    {Mode::COSH, {UnaryFunction::cosh}},
    {Mode::ERF, {UnaryFunction::erf}},
    {Mode::ERFC, {UnaryFunction::erfc}},
    {Mode::EXP, {UnaryFunction::exp}},
    {Mode::EXPM1, {UnaryFunction::expm1}},
    {Mode::FLOOR, {UnaryFunction::floor}},
    {Mode::GELU, {UnaryFunction::gelu}},
    {Mode::HSIGMOID, {UnaryFunction::hard_sigmoid, 1.0F / 6, 0.5F}},
    {Mode::H_SWISH, kHardSwish},
    {Mode::LOG, {UnaryFunction::log}},
    {Mode::LOG1P, {UnaryFunction::log1p}},
    {Mode::NEGATE, {UnaryFunction::neg}},
    {Mode::NOT, {UnaryFunction::bit_not}},
    {Mode::RELU, {UnaryFunction::relu}},
    {Mode::ROUND, {UnaryFunction::round_away}},
    {Mode::SIGMOID, {UnaryFunction::sigmoid}},
    {Mode::SIGN, {UnaryFunction::sign}},
    {Mode::SILU, {UnaryFunction::silu}},
    {Mode::SIN, {UnaryFunction::sin}},
    {Mode::SINH, {UnaryFunction::sinh}},
    {Mode::SOFTPLUS, {UnaryFunction::softplus}},
    {Mode::SQRT, {UnaryFunction::sqrt}},
    {Mode::SQUARE, {UnaryFunction::square}},
    {Mode::TAN, {UnaryFunction::tan}},
    {Mode::TANH, {UnaryFunction::tanh}},
};

constexpr std::pair<Mode, BinaryFunction> kBinaryModes[] = {
    {Mode::ADD, BinaryFunction::add},
    {Mode::AND, BinaryFunction::bit_and},
    {Mode::ATAN2, BinaryFunction::atan2},
    {Mode::EQ, BinaryFunction::equal},
    {Mode::FLOOR_DIV, BinaryFunction::floor_div},
    {Mode::LEQ, BinaryFunction::less_equal},
    {Mode::LT, BinaryFunction::less},
    {Mode::MAXIMUM, BinaryFunction::max},
    {Mode::MINIMUM, BinaryFunction::min},
    {Mode::MUL, BinaryFunction::mul},
    {Mode::NEQ, BinaryFunction::not_equal},
    {Mode::OR, BinaryFunction::bit_or},
    {Mode::POW, BinaryFunction::pow},
    {Mode::PRELU, BinaryFunction::prelu},
    {Mode::SHL, BinaryFunction::shift_left},
    {Mode::SHR, BinaryFunction::shift_right},
    {Mode::SUB, BinaryFunction::sub},
    {Mode::TRUE_DIV, BinaryFunction::div},
    {Mode::XOR, BinaryFunction::bit_xor},
};

Var less(Var a, Var b) { return binary(BinaryFunction::less, a, b); }
Var below(Var x, double bound) { return less(x, scalar_like(x, bound)); }
Var above(Var x, double bound) { return less(scalar_like(x, bound), x); }
Var zero_unless(Var condition, Var x) { return where(condition, x, scalar_like(x, 0)); }
Var sigmoid(Var x) { return unary(UnaryFunction::sigmoid, x); }

Var zero_outside(Var x, double low, double high, Var y) {
  return zero_unless(binary(BinaryFunction::bit_and, above(x, low), below(x, high)), y);
}

Var clip(Var x, Var low, Var high) {
  return binary(BinaryFunction::min, binary(BinaryFunction::max, x, low), high);
}

/// The upper half of a fixed-point product, rounded and saturated.
Var rounded_high_product(Var a, Var b, DType dtype) {
  require(is_integer(dtype), "RMULH is not defined for {}", dtype);
  const int digits = 8 * element_bytes(dtype) - (dtype < DType::u8 ? 1 : 0);
  const double one = std::ldexp(1, digits);
  const Var product = cast(a, DType::i64) * cast(b, DType::i64) + one / 2;
  const Var high = binary(BinaryFunction::shift_right, product, scalar_like(product, digits));
  return cast(binary(BinaryFunction::min, high, scalar_like(high, one - 1)), dtype);
}

// Each of these returns an absent value for a mode that takes another number of inputs.

Var apply(Mode mode, Var x) {
  for (const auto& [candidate, activation] : kUnaryModes) {
    if (candidate == mode) return unary(activation.function, x, activation.alpha, activation.beta);
  }
  switch (mode) {
    case Mode::ERFCINV:
    case Mode::ERFINV: return x.builder().add(ops::InverseErf{mode == Mode::ERFCINV}, {x});
    case Mode::FAST_TANH: return x * (x * x + 27) / (x * x * 9 + 27);
    case Mode::ISINF:
      return binary(BinaryFunction::equal, unary(UnaryFunction::abs, x), scalar_like(x, INFINITY));
    case Mode::ISNAN: return binary(BinaryFunction::not_equal, x, x);
    case Mode::LOGSIGMOID: return -unary(UnaryFunction::softplus, -x);
    case Mode::RELU6: return clip(x, scalar_like(x, 0), scalar_like(x, 6));
    default: return {};
  }
}

/// x is the function's argument or, for sigmoid and tanh, its result.
Var apply_gradient(Mode mode, Var x, Var dy) {
  switch (mode) {
    case Mode::ABS_GRAD: return where(above(x, 0), dy, -dy);
    case Mode::ACOSH_GRAD: return dy / unary(UnaryFunction::sqrt, x * x - 1);
    case Mode::ASINH_GRAD: return dy / unary(UnaryFunction::sqrt, x * x + 1);
    case Mode::ATANH_GRAD: return dy / (1 - x * x);
    case Mode::FAST_TANH_GRAD:
      return dy * unary(UnaryFunction::square, (x * x - 9) / (x * x + 3)) / 9;
    case Mode::GELU_GRAD: {
      const Var bell = unary(UnaryFunction::exp, x * x * -0.5);
      const Var density = bell * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
      return dy * (unary(UnaryFunction::erfc, x / -std::numbers::sqrt2) * 0.5 + x * density);
    }
    case Mode::HSIGMOID_GRAD: return zero_outside(x, -3, 3, dy / 6);
    case Mode::H_SWISH_GRAD:
      return where(below(x, -3), scalar_like(x, 0), where(above(x, 3), dy, (x / 3 + 0.5) * dy));
    case Mode::RELU6_GRAD: return zero_outside(x, 0, 6, dy);
    case Mode::SIGMOID_GRAD: return x * (1 - x) * dy;
    case Mode::SILU_GRAD: return dy * sigmoid(x) * (x * sigmoid(-x) + 1);
    // At exactly 0, MegEngine's formula also gives a half.
    case Mode::SOFTPLUS_GRAD: return dy * sigmoid(x);
    case Mode::SWITCH_GT0: return zero_unless(above(x, 0), dy);
    case Mode::TANH_GRAD: return (1 - x * x) * dy;
    default: return {};
  }
}

Var apply(Mode mode, Var x, Var y, DType dtype) {
  for (const auto& [candidate, function] : kBinaryModes) {
    if (candidate == mode) return binary(function, x, y);
  }
  switch (mode) {
    case Mode::FUSE_ADD_H_SWISH: return apply(Mode::H_SWISH, x + y);
    case Mode::FUSE_ADD_RELU: return apply(Mode::RELU, x + y);
    case Mode::FUSE_ADD_SIGMOID: return apply(Mode::SIGMOID, x + y);
    case Mode::FUSE_ADD_TANH: return apply(Mode::TANH, x + y);
    case Mode::LOG_SUM_EXP:
      return binary(BinaryFunction::max, x, y) +
             unary(UnaryFunction::softplus, -unary(UnaryFunction::abs, x - y));
    case Mode::MOD:
      return binary(is_float(dtype) ? BinaryFunction::fmod : BinaryFunction::mod, x, y);
    case Mode::RMULH: return rounded_high_product(x, y, dtype);
    default: return apply_gradient(mode, x, y);
  }
}

Var apply(Mode mode, Var x, Var y, Var z) {
  switch (mode) {
    case Mode::CLIP:
      return where(binary(BinaryFunction::less_equal, x, y), y, binary(BinaryFunction::min, x, z));
    case Mode::COND_LEQ_MOV: return zero_unless(binary(BinaryFunction::less_equal, x, y), z);
    case Mode::COND_LT_MOV: return zero_unless(less(x, y), z);
    case Mode::FUSE_MUL_ADD3: return x * y + z;
    case Mode::PRELU_GRAD: return where(below(x, 0), y * z, y);
    default: return {};
  }
}

}  // namespace

Var apply_mode(fb::ElemwiseMode mode, const std::vector<Var>& inputs, DType dtype) {
  if (mode > Mode::MAX) refuse("the mode", mode);
  Var result;
  if (inputs.size() == 1) result = apply(mode, inputs[0]);
  if (inputs.size() == 2) result = apply(mode, inputs[0], inputs[1], dtype);
  if (inputs.size() == 3) result = apply(mode, inputs[0], inputs[1], inputs[2]);
  if (inputs.size() == 4 && mode == Mode::FUSE_MUL_ADD4) {
    const Var first = inputs[0] * inputs[1];
    result = first + inputs[2] * inputs[3];
  }
  require(static_cast<bool>(result), "the mode {} does not take {} inputs",
          EnumNameElemwiseMode(mode), inputs.size());
  return result;
}

}  // namespace wrenlite::formats::mge

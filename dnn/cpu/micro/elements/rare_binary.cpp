// Powers, remainders and angles of float32. Apart from a few common powers, they are computed in
// double and rounded once. A result that float32 can hold is exact.

#include "dnn/cpu/micro/elements/doubles.h"
#include "dnn/cpu/micro/elements/loops.h"
#include "dnn/reference/formulas.h"

// It must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

using DoubleMask = hn::Mask<DoubleTag>;

/// A result, and the lanes in which it is right.
struct Attempt {
  Doubles y;
  DoubleMask is_right;
};

HWY_INLINE DoubleMask are_finite(Doubles a, Doubles b) {
  return hn::Abs(a) + hn::Abs(b) < doubles(kInfinity);
}

/// To 4e-12, for positive x: a series in s = (m - 1) / (m + 1), where m is near 1.
HWY_INLINE Doubles log2_for_float(Doubles x) {
  const auto bits_of = [](Doubles v) { return hn::BitCast(kDoubleBitsTag, v); };
  const auto one = bits_of(doubles(1));
  const auto field = hn::ShiftRight<52>(bits_of(x) + (one - bits_of(doubles(0.7071067811865476))));
  const Doubles m = hn::BitCast(kDoubleTag, bits_of(x) + one - hn::ShiftLeft<52>(field));
  const Doubles exponent =
      hn::BitCast(kDoubleTag, field | bits_of(doubles(0x1p52))) - doubles(0x1p52 + 1023);
  const Doubles s = (m - doubles(1)) / (m + doubles(1));
  return hn::MulAdd(s,
                    polynomial(s * s, 2.885390081790088, 0.9617966733421336, 0.5770835848881097,
                               0.4116727241091101, 0.3407300055622882),
                    exponent);
}

HWY_INLINE Attempt power(Doubles a, Doubles b) {
  // Any exponent other than 0 takes this logarithm of 0 out of range.
  const Doubles log = hn::IfThenElse(a == doubles(0), doubles(-1e200), log2_for_float(hn::Abs(a)));
  const Doubles magnitude = exp2_for_float(b * log);
  const Doubles half = b * doubles(0.5);
  const Doubles parity = half - hn::Floor(half);
  const Doubles of_negative =
      hn::IfThenElse(parity == doubles(0), magnitude, doubles(__builtin_nan("")));
  return {hn::IfThenElse(parity == doubles(0.5), hn::CopySignToAbs(magnitude, a),
                         hn::IfThenElse(a < doubles(0), of_negative, magnitude)),
          are_finite(a, b)};
}

/// Below 2^24, a quotient of floats is never rounded to a whole number, and the product is exact.
HWY_INLINE Attempt remainder(Doubles a, Doubles b, bool follows_divisor) {
  const Doubles quotient = a / b;
  const Doubles whole = follows_divisor ? hn::Floor(quotient) : hn::Trunc(quotient);
  return {hn::CopySign(hn::NegMulAdd(whole, b, a), follows_divisor ? b : a),
          hn::And(hn::Abs(quotient) < doubles(0x1p24), are_finite(a, b))};
}

HWY_INLINE Attempt angle(Doubles a, Doubles b) {
  const Doubles slope = hn::IfThenZeroElse(a == doubles(0), hn::Abs(a / b));
  const Doubles acute = hn::Atan(kDoubleTag, slope);
  const DoubleMask is_obtuse = hn::CopySignToAbs(doubles(1), b) < doubles(0);
  return {
      hn::CopySignToAbs(hn::IfThenElse(is_obtuse, doubles(3.141592653589793) - acute, acute), a),
      are_finite(a, b)};
}

/// An array, or with a `step` of 0 one vector whose lanes are all the same.
struct Operand {
  const float* data;
  int64_t step;
};

/// Returns false unless the exponent is one that a few instructions serve.
HWY_INLINE bool raise_to_common_power(const float* x, float exponent, float* y, int64_t count) {
  if (exponent == 2 || exponent == 3 || exponent == 4) {
    map_vectors({x}, {y}, 1, count, [=](Vec v) {
      const Vec square = v * v;
      return exponent == 2 ? square : square * (exponent == 3 ? v : square);
    });
    return true;
  }
  if (exponent != 0.5F && exponent != -0.5F) return false;
  map_vectors({x}, {y}, 1, count, [=](Vec v) {
    // Unlike a square root, a power drops the sign of 0 and of infinity.
    const Vec root = hn::Abs(hn::IfThenElse(v == splat(-kInfinity), v, hn::Sqrt(v)));
    return exponent > 0 ? root : splat(1) / root;
  });
  return true;
}

HWY_NOINLINE void map_whole_vectors(BinaryFunction function, Operand a, Operand b, float* y,
                                    int64_t count) {
  if (function == BinaryFunction::pow && a.step == 1 && b.step == 0 &&
      raise_to_common_power(a.data, *b.data, y, count))
    return;
  const auto apply = [&](const auto& attempt) WRENLITE_INLINE_LAMBDA {
    for (int64_t i = 0; i < count; i += kDoubleLanes) {
      const Doubles u = load_widened(a.data + i * a.step);
      const Doubles v = load_widened(b.data + i * b.step);
      const Attempt first = attempt(u, v);
      store_narrowed(with_scalar_lanes(kDoubleTag, first.y, hn::Not(first.is_right), u, v,
                                       [&](double left, double right) {
                                         return formula::combine(function, left, right);
                                       }),
                     y + i);
    }
  };
  if (function == BinaryFunction::pow) return apply([](auto u, auto v) { return power(u, v); });
  if (function == BinaryFunction::atan2) return apply([](auto u, auto v) { return angle(u, v); });
  apply([&](auto u, auto v) { return remainder(u, v, function == BinaryFunction::mod); });
}

}  // namespace

void rare_binary(BinaryFunction function, BinarySource a, BinarySource b, Target y, int64_t rows,
                 int64_t columns) {
  const int64_t whole = columns - columns % kLanes;
  const Partial rest(columns - whole);
  for (int64_t row = 0; row < rows; ++row) {
    // A repeated element, or else the end of the row, padded with ones.
    HWY_ALIGN float spare[3][kLanes];
    const auto operand = [&](BinarySource x, float* end) WRENLITE_INLINE_LAMBDA -> Operand {
      const float* from = x.data + row * x.pitch;
      hn::Store(x.is_repeated ? splat(*from) : rest.keep(rest.load(from + whole), splat(1)), kTag,
                end);
      return x.is_repeated ? Operand{end, 0} : Operand{from, 1};
    };
    float* to = y.data + row * y.pitch;
    const Operand left = operand(a, spare[0]);
    const Operand right = operand(b, spare[1]);
    if (whole > 0) map_whole_vectors(function, left, right, to, whole);
    if (whole == columns) continue;
    map_whole_vectors(function, {spare[0], left.step}, {spare[1], right.step}, spare[2], kLanes);
    rest.store(hn::Load(kTag, spare[2]), to + whole);
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

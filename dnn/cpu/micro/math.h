#pragma once

// Vector forms of exp and its relatives, good to a few units in the last place. The polynomials are
// minimax fits, with the constant term first.

#include "dnn/cpu/micro/vector.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

inline constexpr float kLog2E = 1.44269504F;

template <class V, class... Rest>
HWY_INLINE V polynomial(V x, hn::TFromV<V> first, Rest... rest) {
  const V constant = hn::Set(hn::DFromV<V>(), first);
  if constexpr (sizeof...(rest) == 0) {
    return constant;
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, constant);
  }
}

/// To the nearest whole number, with ties away from 0. Adding a half itself would round the float
/// just below it up.
HWY_INLINE Vec round_away(Vec x) {
  return hn::CopySignToAbs(hn::Trunc(hn::Abs(x) + splat(0x1.fffffep-2F)), x);
}

/// x * 2^n, for whole n of magnitude below 252.
HWY_INLINE Vec times_power_of_two(Vec x, Vec n) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Vec{_mm512_scalef_ps(x.raw, n.raw)};
#else
  // In two halves, so that the result can overflow or underflow while neither factor does.
  const hn::RebindToSigned<Tag> ints;
  const auto power = [&](auto e) {
    return hn::BitCast(kTag, hn::ShiftLeft<23>(e + hn::Set(ints, 127)));
  };
  const auto exponent = hn::NearestInt(n);
  const auto half = hn::ShiftRight<1>(exponent);
  return x * power(half) * power(exponent - half);
#endif
}

/// exp(x) = (1 + fraction) * 2^exponent
struct Exponential {
  Vec exponent;
  Vec fraction;
  /// 2^exponent, if that is a normal float.
  Vec power;
};

HWY_INLINE Exponential split_exp(Vec x) {
  // Adding 1.5 * 2^23 rounds to a whole number, and 127 more leaves its exponent field in the
  // lowest bits. ln 2 comes in two parts, the first exact.
  const Vec shift = splat(0x1.8p23F + 127);
  const Vec shifted = hn::MulAdd(x, splat(kLog2E), shift);
  const Vec n = shifted - shift;
  const Vec r = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), x));
  return {n,
          r * polynomial(r, 1.0F, 0.499999982F, 0.166665436F, 0.0416671998F, 0.00836652226F,
                         0.00138825297F),
          hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<Tag>(), shifted)))};
}

/// For x from -80 to 80.
HWY_INLINE Vec expm1_in_range(Vec x) {
  const Exponential e = split_exp(x);
  return hn::MulAdd(e.power, e.fraction, e.power - splat(1));
}

// Past these bounds the result is 0 or infinity anyway.
HWY_INLINE Vec exp(Vec x) {
  const Exponential e = split_exp(clamp(x, splat(-104), splat(104)));
  // An underflow is as slow as a denormal, and masked scores would cause one each.
  return times_power_of_two(hn::IfThenZeroElse(x < splat(-104), e.fraction + splat(1)), e.exponent);
}

/// scale * 2^x, for x from 0 to 1.
HWY_INLINE Vec exp2_of_fraction(Vec x, float scale = 1) {
  return polynomial(x, scale, scale * 0.693151312F, scale * 0.240164445F, scale * 0.0557999313F,
                    scale * 0.00901700496F, scale * 0.00186714204F);
}

/// 2^x, for x up to 128 - Bias. Where the processor cannot scale, results below 2^(-126 - Bias)
/// are 0.
template <int Bias = 0>
HWY_INLINE Vec exp2(Vec x) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // The scaling rounds its exponent down by itself, and copes with any.
  const Vec fraction{_mm512_reduce_ps(x.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
  return times_power_of_two(exp2_of_fraction(fraction), x);
#else
  // The bounds give the exponent fields of 0 and infinity. Adding 2^23 leaves the field in the
  // lowest bits.
  const Vec bounded = clamp(x, splat(-127 - Bias), splat(128 - Bias));
  const Vec whole = hn::Floor(bounded);
  const auto field = hn::BitCast(hn::RebindToSigned<Tag>(), whole + splat(0x1p23F + 127 + Bias));
  return exp2_of_fraction(bounded - whole, 1.0F / (1 << Bias)) *
         hn::BitCast(kTag, hn::ShiftLeft<23>(field));
#endif
}

/// For a softmax, where x is at most 0. It is half the work of exp(), with a relative error that
/// grows to |x| units in the last place, and reaches down through the denormals.
HWY_INLINE Vec quick_exp(Vec x) { return exp2<24>(x * splat(kLog2E)); }

/// numerator * sigmoid(x)
HWY_INLINE Vec times_sigmoid(Vec numerator, Vec x) {
  return numerator / (splat(1) + exp2(x * splat(-kLog2E)));
}

HWY_INLINE Vec tanh(Vec x) {
  const Vec magnitude = at_most(hn::Abs(x), splat(10));
  const Vec e = expm1_in_range(magnitude + magnitude);
  return hn::CopySignToAbs(e / (e + splat(2)), x);
}

/// log(erfc(t)), for t from 0 to 4. Past that, erf is 1 in float32.
HWY_INLINE Vec log_erfc(Vec t) {
  return t * polynomial(t, -1.12837921F, -0.636616491F, -0.10281445F, 0.0193218254F,
                        -0.000205864575F, -0.00125164275F, 0.000380964949F, -4.07031823e-05F);
}

HWY_INLINE Vec erf(Vec x) {
  return hn::CopySign(expm1_in_range(log_erfc(at_most(hn::Abs(x), splat(4)))), x);
}

/// max(x, 0) - |x| * Q(|x|), where Q is the tail of the normal distribution.
HWY_INLINE Vec gelu(Vec x) {
  const Vec t = at_most(hn::Abs(x), splat(12));
  const Vec log2_tail = polynomial(t, -1.0F, -1.15112184F, -0.459041522F, -0.0530276573F,
                                   0.00782349881F, -0.00068933976F, 2.38614349e-05F);
  return hn::NegMulAdd(t, exp2(log2_tail), at_least(x, zero()));
}

/// (1 + tanh(u)) / 2 is sigmoid(2u).
HWY_INLINE Vec gelu_tanh(Vec x) {
  return times_sigmoid(x, x * polynomial(x * x, 1.59576912F, 0.0713548163F));
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

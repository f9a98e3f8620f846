// The functions of one float that are not everyday activations. Those from Highway are extended to
// the arguments that it leaves undefined.

#include "dnn/cpu/micro/elements/doubles.h"
#include "dnn/cpu/micro/elements/loops.h"
#include "dnn/cpu/micro/math.h"
#include "dnn/reference/formulas.h"

// It must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

HWY_INLINE Vec not_a_number() { return splat(__builtin_nanf("")); }

/// `inside` where x is finite and above `pole`, and elsewhere what a logarithm gives.
HWY_INLINE Vec with_pole(Vec x, float pole, Vec inside) {
  const Vec below = hn::IfThenElse(x == splat(pole), splat(-kInfinity), not_a_number());
  return hn::IfThenElse(x > splat(pole), hn::IfThenElse(x == splat(kInfinity), x, inside), below);
}

HWY_INLINE Vec log(Vec x) { return with_pole(x, 0, hn::Log(kTag, x)); }
HWY_INLINE Vec log1p(Vec x) { return with_pole(x, -1, hn::Log1p(kTag, x)); }

/// Models spell pi as 4 * atan(1).
HWY_INLINE Vec atan(Vec x) {
  return hn::IfThenElse(hn::Abs(x) == splat(1), x * splat(0.785398163F), hn::Atan(kTag, x));
}

HWY_INLINE Vec asinh(Vec x) {
  return hn::IfThenElse(hn::Abs(x) < splat(kInfinity), hn::Asinh(kTag, x), x);
}

HWY_INLINE Vec acosh(Vec x) {
  const Vec y = hn::IfThenElse(x == splat(kInfinity), x, hn::Acosh(kTag, x));
  return hn::IfThenElse(x >= splat(1), y, not_a_number());
}

HWY_INLINE Vec atanh(Vec x) {
  const Vec edge = hn::IfThenElse(hn::Abs(x) == splat(1), x * splat(kInfinity), not_a_number());
  return hn::IfThenElse(hn::Abs(x) < splat(1), hn::Atanh(kTag, x), edge);
}

/// exp(x) - 1 and exp(x) / 2. The first is wrong past kLargeExponent.
struct Growth {
  static constexpr float kLargeExponent = 40;

  HWY_INLINE explicit Growth(Vec x) {
    const Exponential e = split_exp(clamp(x, splat(-80), splat(104)));
    less_one = hn::MulAdd(e.power, e.fraction, e.power - splat(1));
    half = times_power_of_two(e.fraction + splat(1), e.exponent - splat(1));
  }

  Vec less_one;
  Vec half;
};

HWY_INLINE Vec expm1(Vec x) {
  const Growth e(x);
  const auto is_large = x > splat(Growth::kLargeExponent);
  return hn::CopySign(hn::IfThenElse(is_large, e.half + e.half, e.less_one), x);
}

HWY_INLINE Vec sinh(Vec x) {
  const Growth e(hn::Abs(x));
  const Vec small = splat(0.5F) * (e.less_one + e.less_one / (e.less_one + splat(1)));
  return hn::CopySign(hn::IfThenElse(hn::Abs(x) > splat(Growth::kLargeExponent), e.half, small), x);
}

HWY_INLINE Vec cosh(Vec x) {
  const Vec half = Growth(hn::Abs(x)).half;
  return at_least(half + splat(0.25F) / half, splat(1));
}

HWY_INLINE Vec softplus(Vec x) {
  const Vec e = exp(hn::Neg(hn::Abs(x)));
  const Vec log1p_over_e =
      polynomial(e, 1.0F, -0.499999315F, 0.333304763F, -0.249582484F, 0.196937606F, -0.153509095F,
                 0.106732912F, -0.0575954467F, 0.0201690476F, -0.00331081054F);
  return hn::MulAdd(e, log1p_over_e, at_least(x, zero()));
}

/// tanh(log(1 + e)) is n / (n + 2), where n = e * (e + 2).
HWY_INLINE Vec mish(Vec x) {
  const Vec e = exp(at_most(x, splat(20)));
  const Vec n = e * (e + splat(2));
  return x * (n / (n + splat(2)));
}

/// Highway's sine is only good to an absolute error, and its cosine of 0 need not be 1. This takes
/// away whole quarter turns by Cody and Waite's method, and then picks one of two polynomials.
HWY_INLINE Vec circular(UnaryFunction function, Vec x) {
  const Vec shift = splat(0x1.8p23F);
  const Vec angle = hn::Abs(x);
  const Vec shifted = hn::MulAdd(angle, splat(0.636619772F), shift);
  const Vec n = shifted - shift;
  const auto reduced = [&](auto... parts_of_half_pi) WRENLITE_INLINE_LAMBDA {
    Vec rest = angle;
    ((rest = hn::NegMulAdd(n, splat(parts_of_half_pi), rest)), ...);
    return rest;
  };
  // Without a fused multiply-add, the products are exact only if both factors are short.
  constexpr float kLargestAngle = HWY_NATIVE_FMA ? 0x1p20F : 6400.0F;
  const Vec r = HWY_NATIVE_FMA
                    ? reduced(0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F)
                    : reduced(0x1.922p+0F, -0x1.2aep-18F, -0x1.deap-31F, 0x1.184698p-44F);
  const Vec r2 = r * r;
  const Vec sine =
      hn::MulAdd(r * r2, polynomial(r2, -0.166666418F, 0.00833143108F, -0.000194259352F), r);
  const Vec cosine = polynomial(r2, 1.0F, -0.5F, 0.0416666232F, -0.00138863211F, 2.43301456e-05F);

  const hn::RebindToUnsigned<Tag> words;
  const auto one = hn::Set(words, 1);
  // A cosine is the sine of a quarter turn more, and is even.
  const bool is_cosine = function == UnaryFunction::cos;
  const auto quadrant = hn::BitCast(words, shifted) + hn::Set(words, is_cosine ? 1 : 0);
  const auto is_odd = hn::RebindMask(kTag, hn::TestBit(quadrant, one));
  Vec y = hn::IfThenElse(is_odd, cosine, sine);
  auto sign = hn::ShiftLeft<30>(quadrant);
  if (function == UnaryFunction::tan) {
    y = y / hn::IfThenElse(is_odd, sine, cosine);
    sign = sign + sign;
  }
  y = y ^ (hn::BitCast(kTag, sign) & hn::SignBit(kTag)) ^ (x & splat(is_cosine ? 0.0F : -0.0F));
  return with_scalar_lanes(kTag, y, angle > splat(kLargestAngle), x, x, [=](float v, float) {
    return static_cast<float>(formula::activate({function}, v));
  });
}

/// exp(-t^2) times a polynomial in u = 3 / (3 + t), where t = |x|.
HWY_INLINE Doubles erfc(Doubles x) {
  const Doubles u = doubles(3) / (doubles(3) + hn::Abs(x));
  const Doubles tail =
      exp2_for_float(x * x * doubles(-1.4426950408889634)) * u *
      polynomial(u, 0.18803774922904146, 0.18864800300256435, 0.17173648874485714,
                 0.190716476795241, 0.0021365101618858705, 0.3960671915960712, -0.43234180825043567,
                 0.5291705654198617, -0.28938249249448406, 0.05521131336836566);
  return hn::IfThenElse(x < doubles(0), doubles(2) - tail, tail);
}

HWY_INLINE Vec sign(Vec x) {
  return hn::IfThenElse(hn::Abs(x) > zero(), hn::CopySignToAbs(splat(1), x), x);
}

}  // namespace

void rare_unary(const Activation& activation, Source x, Target y, int64_t rows, int64_t columns) {
  const auto apply = [&](const auto& f)
                         WRENLITE_INLINE_LAMBDA { map_vectors(x, y, rows, columns, f); };
  using U = UnaryFunction;
  const U function = activation.function;
  const Vec alpha = splat(activation.alpha);
  const Vec beta = splat(activation.beta);
  switch (function) {
    case U::sign: return apply([](Vec v) { return sign(v); });
    case U::round_away: return apply([](Vec v) { return round_away(v); });
    case U::expm1: return apply([](Vec v) { return expm1(v); });
    case U::log: return apply([](Vec v) { return log(v); });
    case U::log1p: return apply([](Vec v) { return log1p(v); });
    case U::sin:
    case U::cos:
    case U::tan: return apply([=](Vec v) { return circular(function, v); });
    case U::asin: return apply([](Vec v) { return hn::Asin(kTag, v); });
    case U::acos: return apply([](Vec v) { return hn::Acos(kTag, v); });
    case U::atan: return apply([](Vec v) { return atan(v); });
    case U::sinh: return apply([](Vec v) { return sinh(v); });
    case U::cosh: return apply([](Vec v) { return cosh(v); });
    case U::asinh: return apply([](Vec v) { return asinh(v); });
    case U::acosh: return apply([](Vec v) { return acosh(v); });
    case U::atanh: return apply([](Vec v) { return atanh(v); });
    case U::softplus: return apply([](Vec v) { return softplus(v); });
    case U::affine: return apply([=](Vec v) { return hn::MulAdd(v, alpha, beta); });
    case U::scaled_tanh: return apply([=](Vec v) { return alpha * tanh(beta * v); });
    case U::softsign: return apply([](Vec v) { return v / (hn::Abs(v) + splat(1)); });
    case U::thresholded_relu: return apply([=](Vec v) { return hn::IfThenElseZero(v > alpha, v); });
    case U::mish: return apply([](Vec v) { return mish(v); });
    default:
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t i = 0; i < columns; i += kDoubleLanes)
          store_narrowed(erfc(load_widened(x.data + row * x.pitch + i)),
                         y.data + row * y.pitch + i);
      }
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

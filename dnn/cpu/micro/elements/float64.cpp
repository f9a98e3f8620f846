// Functions of one float64. The common ones are Highway's, within the ranges that it serves.

#include "dnn/cpu/micro/elements/arrays.h"
#include "dnn/cpu/micro/elements/doubles.h"
#include "dnn/reference/formulas.h"

// It must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

void activate_doubles(const Activation& activation, const double* x, double* y, int64_t count) {
  using U = UnaryFunction;
  using V = Doubles;
  const auto apply = [&](const auto& f)
                         WRENLITE_INLINE_LAMBDA { map_arrays<double>(y, count, f, x); };
  // Without SSE4, Highway's rounding drops the sign of 0.
  const auto round = [&](const auto& f) WRENLITE_INLINE_LAMBDA {
    apply([&](V v) WRENLITE_INLINE_LAMBDA { return hn::CopySign(f(v), v); });
  };
  const auto within = [&](double low, double high, const auto& f) WRENLITE_INLINE_LAMBDA {
    apply([&](V v) WRENLITE_INLINE_LAMBDA {
      return with_scalar_lanes(
          kDoubleTag, f(v), hn::Not(hn::And(v >= doubles(low), v <= doubles(high))), v, v,
          [&](double value, double) { return formula::activate(activation, value); });
    });
  };
  const bool is_exp = activation.function == U::exp;
  switch (activation.function) {
    case U::abs: return apply([](V v) { return hn::Abs(v); });
    case U::neg: return apply([](V v) { return hn::Neg(v); });
    case U::sign:
      return apply([](V v) {
        return hn::IfThenElse(hn::Abs(v) > doubles(0), hn::CopySignToAbs(doubles(1), v), v);
      });
    case U::relu: return apply([](V v) { return hn::IfThenZeroElse(v <= doubles(0), v); });
    case U::clip:
      return apply([low = doubles(activation.alpha), high = doubles(activation.beta)](V v) {
        const V raised = hn::IfThenElse(v <= low, low, v);
        return hn::IfThenElse(raised >= high, high, raised);
      });
    case U::ceil: return round([](V v) { return hn::Ceil(v); });
    case U::floor: return round([](V v) { return hn::Floor(v); });
    case U::round_even: return round([](V v) { return hn::Round(v); });
    case U::sqrt: return apply([](V v) { return hn::Sqrt(v); });
    case U::reciprocal: return apply([](V v) { return doubles(1) / v; });
    case U::exp:
    case U::sigmoid:
      return within(-700, 700, [&](V v) WRENLITE_INLINE_LAMBDA {
        const V e = hn::Exp(kDoubleTag, v);
        return is_exp ? e : e / (e + doubles(1));
      });
    case U::tanh:
      return within(-1e300, 1e300,
                    [](V v) WRENLITE_INLINE_LAMBDA { return hn::Tanh(kDoubleTag, v); });
    case U::sin:
      return within(-39000, 39000, [](V v) WRENLITE_INLINE_LAMBDA {
        return hn::IfThenElse(v == doubles(0), v, hn::Sin(kDoubleTag, v));
      });
    case U::cos:
      return within(-39000, 39000, [](V v) WRENLITE_INLINE_LAMBDA {
        return hn::IfThenElse(v == doubles(0), doubles(1), hn::Cos(kDoubleTag, v));
      });
    default:
      for (int64_t i = 0; i < count; ++i) y[i] = formula::activate(activation, x[i]);
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

// Arithmetic on integers and float64, and comparisons and selection in every type. Where the sign
// does not matter, signed integers share the loops of unsigned ones.

#include "dnn/cpu/micro/elements/arrays.h"
#include "dnn/cpu/micro/elements/doubles.h"
#include "dnn/reference/formulas.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

using B = BinaryFunction;
using U = UnaryFunction;

/// In double, which is exact below 2^51. Other operands, and divisors of 0, are rare.
HWY_NOINLINE void divide(B function, bool are_signed, const int64_t* a, const int64_t* b,
                         int64_t* y, int64_t count) {
  using D = hn::ScalableTag<int64_t>;
  using V = hn::Vec<D>;
  const Doubles shift = doubles(kRoundingShift);
  const V offset = hn::Set(D(), are_signed ? int64_t{1} << 50 : 0);
  const auto quotient_or_rest = [&](V u, V v) WRENLITE_INLINE_LAMBDA {
    const Doubles dividend = bits_as<double>(u + bits_as<int64_t>(shift)) - shift;
    const Doubles divisor = bits_as<double>(v + bits_as<int64_t>(shift)) - shift;
    Doubles result = dividend / divisor;
    result = function == B::div || function == B::fmod ? hn::Trunc(result) : hn::Floor(result);
    if (function == B::mod || function == B::fmod)
      result = hn::NegMulAdd(result, divisor, dividend);
    const V excess =
        bits_as<int64_t>(hn::ShiftRight<51>(bits_as<uint64_t>((u + offset) | (v + offset))));
    return with_scalar_lanes(D(), bits_as<int64_t>(result + shift) - bits_as<int64_t>(shift),
                             hn::Or(hn::Not(excess == hn::Zero(D())), v == hn::Zero(D())), u, v,
                             [&](int64_t left, int64_t right) {
                               return formula::combine_integers(function, are_signed, left, right);
                             });
  };
  map_arrays<int64_t>(y, count, quotient_or_rest, a, b);
}

/// By squaring, for as many steps as a vector's largest exponent needs.
template <class T>
HWY_NOINLINE void raise(bool are_signed, const void* a, const void* b, void* y, int64_t count) {
  const hn::ScalableTag<T> d;
  const auto one = hn::Set(d, 1);
  const auto power = [&](auto base, auto exponent) WRENLITE_INLINE_LAMBDA {
    auto result = one;
    if (are_signed) {
      // Only 1 and -1 have whole reciprocals.
      const auto is_unit = hn::Or(base == one, base + one == hn::Zero(d));
      const auto is_reciprocal = hn::TestBit(exponent, hn::ShiftLeft<8 * sizeof(T) - 1>(one));
      result = hn::IfThenZeroElse(hn::AndNot(is_unit, is_reciprocal), one);
      exponent = hn::IfThenElse(is_reciprocal, exponent & one, exponent);
    }
    for (;; base = base * base) {
      result = result * hn::IfThenElse(hn::TestBit(exponent, one), base, one);
      exponent = hn::ShiftRight<1>(exponent);
      if (hn::AllTrue(d, exponent == hn::Zero(d))) return result;
    }
  };
  map_arrays<T>(static_cast<T*>(y), count, power, static_cast<const T*>(a),
                static_cast<const T*>(b));
}

/// Highway cannot multiply bytes, so this takes them in pairs.
template <class V>
HWY_INLINE V multiply_byte_pairs(V u, V v) {
  const V low = filled_like(u, 0xff);
  return ((u * v) & low) | (hn::ShiftRight<8>(u) * hn::AndNot(low, v));
}

template <class V>
HWY_INLINE auto is_within_width(V count) {
  const V excess = hn::AndNot(filled_like(count, 8 * sizeof(hn::TFromV<V>) - 1), count);
  return excess == filled_like(count, 0);
}

template <class V>
HWY_INLINE V shifted_right(V v, V count) {
  const V last = filled_like(v, 8 * sizeof(hn::TFromV<V>) - 1);
  const V shifted = v >> hn::IfThenElse(is_within_width(count), count, last);
  if constexpr (std::is_signed_v<hn::TFromV<V>>) return shifted;
  return hn::IfThenElseZero(is_within_width(count), shifted);
}

template <class T>
HWY_NOINLINE void combine(B function, const T* a, const T* b, void* y, int64_t count) {
  using V = hn::Vec<hn::ScalableTag<T>>;
  const auto apply = [&](const auto& f) WRENLITE_INLINE_LAMBDA {
    map_arrays<T>(static_cast<T*>(y), count, f, a, b);
  };
  const auto test = [&](const auto& holds) WRENLITE_INLINE_LAMBDA {
    const auto f = [&](V u, V v) WRENLITE_INLINE_LAMBDA { return as_bools(u, holds(u, v)); };
    map_arrays<T>(static_cast<uint8_t*>(y), count, f, a, b);
  };
  if (function == B::less) return test([](V u, V v) { return u < v; });
  if constexpr (sizeof(T) == 8 && std::is_signed_v<T>) {
    if (function == B::prelu)
      return apply([](V u, V v) { return hn::IfThenElse(u < filled_like(u, 0), u * v, u); });
  }
  if constexpr (std::is_integral_v<T>) {
    if (function == B::less_equal) return test([](V u, V v) { return hn::Not(v < u); });
    if (function == B::min) return apply([](V u, V v) { return hn::Min(u, v); });
    if (function == B::max) return apply([](V u, V v) { return hn::Max(u, v); });
    if constexpr (sizeof(T) >= 4) {
      if (function == B::shift_right) return apply([](V u, V v) { return shifted_right(u, v); });
    }
  } else {
    if (function == B::less_equal) return test([](V u, V v) { return u <= v; });
  }

  if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    using Bits = hwy::MakeUnsigned<T>;
    combine(function, reinterpret_cast<const Bits*>(a), reinterpret_cast<const Bits*>(b), y, count);
  } else if (function == B::equal) {
    test([](V u, V v) { return u == v; });
  } else if (function == B::not_equal) {
    test([](V u, V v) { return hn::Not(u == v); });
  } else if constexpr (!std::is_same_v<T, float>) {
    if (function == B::add) return apply([](V u, V v) { return u + v; });
    if (function == B::sub) return apply([](V u, V v) { return u - v; });
    if constexpr (sizeof(T) == 1) {
      if (function == B::bit_and) return apply([](V u, V v) { return u & v; });
      if (function == B::bit_or) return apply([](V u, V v) { return u | v; });
      if (function == B::bit_xor) return apply([](V u, V v) { return u ^ v; });
      map_arrays<uint16_t>(
          static_cast<uint16_t*>(y), (count + 1) / 2,
          [](auto u, auto v) { return multiply_byte_pairs(u, v); },
          reinterpret_cast<const uint16_t*>(a), reinterpret_cast<const uint16_t*>(b));
    } else if (function == B::mul) {
      apply([](V u, V v) { return u * v; });
    } else if constexpr (std::is_same_v<T, double>) {
      if (function == B::div) return apply([](V u, V v) { return u / v; });
      if (function == B::min)
        return apply([](V u, V v) { return hn::IfThenElse(hn::Or(u < v, hn::IsNaN(u)), u, v); });
      apply([](V u, V v) { return hn::IfThenElse(hn::Or(u > v, hn::IsNaN(u)), u, v); });
    } else if (function != B::shift_left) {
      combine(function, reinterpret_cast<const uint8_t*>(a), reinterpret_cast<const uint8_t*>(b), y,
              count * sizeof(T));
    } else if constexpr (sizeof(T) >= 4) {
      apply([](V u, V v) {
        const auto is_within = is_within_width(v);
        return hn::IfThenElseZero(is_within, u << hn::IfThenElseZero(is_within, v));
      });
    }
  }
}

template <class T>
HWY_INLINE void transform_integers(U function, const T* x, T* y, int64_t count) {
  using V = hn::Vec<hn::ScalableTag<T>>;
  const auto apply = [&](const auto& f) WRENLITE_INLINE_LAMBDA { map_arrays<T>(y, count, f, x); };
  const V none = hn::Zero(hn::ScalableTag<T>());
  if constexpr (std::is_signed_v<T>) {
    if (function == U::abs) return apply([](V v) { return hn::Abs(v); });
    if (function == U::neg) return apply([&](V v) { return none - v; });
  }
  // The others are clamps.
  V low = function == U::relu || !std::is_signed_v<T> ? none : filled_like(none, -1);
  V high = filled_like(none, function == U::sign ? 1 : hwy::LimitsMax<T>());
  apply([&](V v) { return hn::Min(hn::Max(v, low), high); });
}

}  // namespace

void typed_unary(const Activation& activation, DType dtype, const void* x, void* y, int64_t count) {
  const U function = activation.function;
  if (function == U::square) return typed_binary(B::mul, dtype, x, x, y, count);
  if (dtype == DType::f64)
    return activate_doubles(activation, static_cast<const double*>(x), static_cast<double*>(y),
                            count);
  if (function == U::bit_not) {
    const auto flips = hn::Set(hn::ScalableTag<uint8_t>(), dtype == DType::boolean ? 1 : 0xff);
    return map_arrays<uint8_t>(
        static_cast<uint8_t*>(y), count * element_bytes(dtype), [&](auto v) { return v ^ flips; },
        static_cast<const uint8_t*>(x));
  }
  // Negation does not depend on the sign.
  if (function == U::neg && dtype >= DType::u8) {
    constexpr int kToUnsigned = static_cast<int>(DType::u8) - static_cast<int>(DType::i8);
    dtype = static_cast<DType>(static_cast<int>(dtype) - kToUnsigned);
  }
  visit_lane_type(dtype, [&]<class T>() WRENLITE_INLINE_LAMBDA {
    if constexpr (std::is_integral_v<T>) {
      transform_integers(function, static_cast<const T*>(x), static_cast<T*>(y), count);
    }
  });
}

void typed_binary(B function, DType dtype, const void* a, const void* b, void* y, int64_t count) {
  if (dtype == DType::f64) {
    if ((function >= B::floor_div && function <= B::pow) || function == B::atan2) {
      for (int64_t i = 0; i < count; ++i) {
        static_cast<double*>(y)[i] = formula::combine(function, static_cast<const double*>(a)[i],
                                                      static_cast<const double*>(b)[i]);
      }
      return;
    }
  } else if (function >= B::div && function <= B::fmod) {
    return divide(function, dtype == DType::i64, static_cast<const int64_t*>(a),
                  static_cast<const int64_t*>(b), static_cast<int64_t*>(y), count);
  }
  if (function == B::pow) {
    const bool are_signed = dtype == DType::i32 || dtype == DType::i64;
    if (element_bytes(dtype) == 4) return raise<uint32_t>(are_signed, a, b, y, count);
    return raise<uint64_t>(are_signed, a, b, y, count);
  }
  // No unsigned number is below 0.
  if (function == B::prelu && dtype == DType::u64)
    return typed_binary(B::max, dtype, a, a, y, count);
  visit_lane_type(dtype, [&]<class T>() WRENLITE_INLINE_LAMBDA {
    combine(function, static_cast<const T*>(a), static_cast<const T*>(b), y, count);
  });
}

void select_elements(int64_t element_bytes, const void* condition, const void* a, const void* b,
                     void* y, int64_t count) {
  visit_unsigned(element_bytes, [&]<class T>() WRENLITE_INLINE_LAMBDA {
    const auto pick = [](auto flags, auto u, auto v) WRENLITE_INLINE_LAMBDA {
      return hn::IfThenElse(resized<T>(flags) == filled_like(u, 0), v, u);
    };
    map_arrays<T>(static_cast<T*>(y), count, pick, static_cast<const uint8_t*>(condition),
                  static_cast<const T*>(a), static_cast<const T*>(b));
  });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

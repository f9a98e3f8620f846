// Conversions between element types, with the rounding of dnn::CopyProblem.

#include "dnn/cpu/micro/elements/arrays.h"
#include "dnn/cpu/micro/math.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

/// From a float, towards zero.
template <class To, class V>
HWY_INLINE auto saturated(V v) {
  using From = hn::TFromV<V>;
  v = hn::IfThenZeroElse(hn::IsNaN(v), v);
  // Highway's conversion saturates at the ends of a signed type of the float's size.
  // NOLINTNEXTLINE(misc-redundant-expression): the types differ
  if constexpr (sizeof(To) < sizeof(From)) {
    v = hn::Min(hn::Max(v, filled_like(v, hwy::LimitsMin<To>())),
                filled_like(v, hwy::LimitsMax<To>()));
  }
  if constexpr (sizeof(From) == 8) {
    // Only AVX-512 and NEON convert to int64 in one instruction.
    constexpr bool kFitsInt32 = sizeof(To) < 8 && !std::is_same_v<To, uint32_t>;
    constexpr bool kIsEmulated = HWY_ARCH_X86 && kLanes < 16;
    if (kFitsInt32 ||
        (kIsEmulated && hn::AllTrue(hn::DFromV<V>(), hn::Abs(v) < filled_like(v, 0x1p31))))
      return resized<To>(hn::DemoteTo(hn::Rebind<int32_t, hn::DFromV<V>>(), v));
  }
  return resized<To>(hn::ConvertTo(hn::RebindToSigned<hn::DFromV<V>>(), v));
}

/// Rounds an int64 that a double cannot hold to an odd multiple of 2^11, so that a second rounding,
/// to float32, gives what one would have.
template <class V>
HWY_INLINE V with_sticky_bit(V v) {
  const V low = filled_like(v, 0x7ff);
  const auto high = hn::ShiftRight<54>(bits_as<uint64_t>(v + filled_like(v, int64_t{1} << 53)));
  return hn::IfThenElse(bits_as<int64_t>(high) == filled_like(v, 0), v,
                        hn::AndNot(low, v | ((v & low) + low)));
}

template <class To, class V>
HWY_INLINE auto converted(V v) {
  using From = hn::TFromV<V>;
  const hn::Rebind<To, hn::DFromV<V>> to;
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return resized<To>(v);
  } else if constexpr (std::is_integral_v<To>) {
    return saturated<To>(v);
  } else if constexpr (std::is_same_v<From, double>) {
    return hn::DemoteTo(to, v);
  } else if constexpr (std::is_same_v<To, double> && sizeof(From) == 4) {
    return hn::PromoteTo(to, v);
  } else if constexpr (sizeof(From) > sizeof(To)) {
    return hn::DemoteTo(to, converted<double>(with_sticky_bit(v)));
  } else {
    return hn::ConvertTo(to, resized<hwy::MakeSigned<To>>(v));
  }
}

template <class V>
HWY_INLINE auto rounded_to_bfloat16(V v) {
  const auto bits = bits_as<uint32_t>(v);
  const auto is_odd = hn::ShiftRight<16>(bits) & filled_like(bits, 1);
  const auto rounded = hn::ShiftRight<16>(bits + is_odd + filled_like(bits, 0x7fff));
  const auto is_nan = hn::RebindMask(hn::DFromV<decltype(bits)>(), hn::IsNaN(v));
  return resized<uint16_t>(hn::IfThenElse(is_nan, filled_like(bits, 0x7fc0), rounded));
}

template <class To, class From, class Function>
HWY_INLINE void convert_array(const void* x, void* y, int64_t count, const Function& function) {
  using Widest = std::conditional_t<(sizeof(To) > sizeof(From)), To, From>;
  map_arrays<Widest>(static_cast<To*>(y), count, function, static_cast<const From*>(x));
}

/// Pairs of types that differ only in a sign that does not matter share one function.
template <class To, class From>
HWY_NOINLINE void cast_array(const void* x, void* y, int64_t count) {
  convert_array<To, From>(x, y, count,
                          [](auto v) WRENLITE_INLINE_LAMBDA { return converted<To>(v); });
}

template <class From>
HWY_NOINLINE void test_nonzero(const void* x, void* y, int64_t count) {
  convert_array<uint8_t, From>(x, y, count, [](auto v) WRENLITE_INLINE_LAMBDA {
    return as_bools(v, hn::Not(v == filled_like(v, 0)));
  });
}

}  // namespace

void quantize_elements(DType dtype, Ties ties, const float* x, const float* scale,
                       const void* zero_point, void* y, int64_t count) {
  visit_lane_type(dtype, [&]<class T>() WRENLITE_INLINE_LAMBDA {
    if constexpr (sizeof(T) <= 2) {
      const auto quantize = [&](Vec value, Vec step, auto offset) WRENLITE_INLINE_LAMBDA {
        // Past these bounds, every zero point saturates. NaN takes the lower one.
        const Vec far = splat(2 << 8 * sizeof(T));
        const Vec ratio = value / step;
        const Vec bounded = hn::Min(hn::IfThenElse(ratio > hn::Neg(far), ratio, hn::Neg(far)), far);
        const auto steps = hn::NearestInt(ties == Ties::to_even ? bounded : round_away(bounded));
        return hn::DemoteTo(hn::Rebind<T, Tag>(), steps + resized<int32_t>(offset));
      };
      map_arrays<float>(static_cast<T*>(y), count, quantize, x, scale,
                        static_cast<const T*>(zero_point));
    }
  });
}

void dequantize_elements(DType dtype, const void* x, const float* scale, const void* zero_point,
                         float* y, int64_t count) {
  visit_lane_type(dtype, [&]<class T>() WRENLITE_INLINE_LAMBDA {
    if constexpr (sizeof(T) <= 2 || std::is_same_v<T, int32_t>) {
      // The difference must be exact, and rounded once.
      using Exact = std::conditional_t<sizeof(T) <= 2, int32_t, double>;
      const auto dequantize = [](auto value, auto step, auto offset) WRENLITE_INLINE_LAMBDA {
        return converted<float>(converted<Exact>(value) - converted<Exact>(offset)) * step;
      };
      map_arrays<Exact>(y, count, dequantize, static_cast<const T*>(x), scale,
                        static_cast<const T*>(zero_point));
    }
  });
}

void cast_elements(DType from, DType to, const void* x, void* y, int64_t count) {
  if (to == DType::bf16) {
    return convert_array<uint16_t, float>(x, y, count,
                                          [](auto v) { return rounded_to_bfloat16(v); });
  }
  if (from == DType::bf16) {
    return convert_array<float, uint16_t>(x, y, count, [](auto v) {
      return bits_as<float>(hn::ShiftLeft<16>(resized<uint32_t>(v)));
    });
  }
  visit_lane_type(from, [&]<class From>() WRENLITE_INLINE_LAMBDA {
    using Bits = std::conditional_t<std::is_integral_v<From>, hwy::MakeUnsigned<From>, From>;
    if (to == DType::boolean) return test_nonzero<Bits>(x, y, count);
    visit_lane_type(to, [&]<class To>() WRENLITE_INLINE_LAMBDA {
      if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
        using Read = std::conditional_t<(sizeof(To) > sizeof(From)), From, Bits>;
        cast_array<hwy::MakeUnsigned<To>, Read>(x, y, count);
      } else if constexpr (!std::is_same_v<From, To> &&
                           has_cast_loop(dtype_of<From>, dtype_of<To>)) {
        cast_array<To, From>(x, y, count);
      }
    });
  });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

#pragma once

// Loops over arrays of any type. They are many, so each is only the loop itself: the caller deals
// with broadcasting, strides and the last partial vector.

#include "dnn/cpu/micro/elements/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

/// y = function(x...), with as many lanes as a vector of Widest has.
template <class Widest, class Y, class Function, class... X>
HWY_INLINE void map_arrays(Y* y, int64_t count, const Function& function, const X*... x) {
  using D = hn::ScalableTag<Widest>;
  int64_t i = 0;
  do {
    hn::StoreU(function(hn::LoadU(hn::Rebind<X, D>(), x + i)...), hn::Rebind<Y, D>(), y + i);
  } while ((i += hn::MaxLanes(D())) < count);
}

template <class V>
HWY_INLINE V filled_like(V, hn::TFromV<V> value) {
  return hn::Set(hn::DFromV<V>(), value);
}

/// The same lanes as another type of the same size.
template <class To, class V>
HWY_INLINE auto bits_as(V v) {
  return hn::BitCast(hn::Rebind<To, hn::DFromV<V>>(), v);
}

/// Converts between integers, wrapping around.
template <class To, class V>
HWY_INLINE auto resized(V v) {
  using From = hn::TFromV<V>;
  using Unsigned = hwy::MakeUnsigned<To>;
  using Wider = std::conditional_t<std::is_signed_v<From>, hwy::MakeSigned<To>, Unsigned>;
  if constexpr (sizeof(To) == sizeof(From)) {
    return bits_as<To>(v);
  } else if constexpr (sizeof(To) < sizeof(From)) {
    return bits_as<To>(
        hn::TruncateTo(hn::Rebind<Unsigned, hn::DFromV<V>>(), bits_as<hwy::MakeUnsigned<From>>(v)));
  } else if constexpr (sizeof(To) == 8 && sizeof(From) < 4) {
    return resized<To>(resized<int32_t>(v));
  } else {
    return bits_as<To>(hn::PromoteTo(hn::Rebind<Wider, hn::DFromV<V>>(), v));
  }
}

/// Bytes of 0 and 1, from a mask over vectors like V.
template <class V, class Mask>
HWY_INLINE auto as_bools(V, Mask mask) {
  const auto ones =
      bits_as<hwy::MakeUnsigned<hn::TFromV<V>>>(hn::VecFromMask(hn::DFromV<V>(), mask));
  const auto bytes = resized<uint8_t>(ones);
  return bytes & filled_like(bytes, 1);
}

/// At any alignment.
template <class D>
HWY_INLINE hn::Vec<D> load_bytes(D d, const std::byte* from) {
  return hn::BitCast(
      d, hn::LoadU(hn::Repartition<uint8_t, D>(), reinterpret_cast<const uint8_t*>(from)));
}

template <class V>
HWY_INLINE void store_bytes(V v, std::byte* to) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> bytes;
  hn::StoreU(hn::BitCast(bytes, v), bytes, reinterpret_cast<uint8_t*>(to));
}

/// As visit_element_size(), which inner loops cannot call.
template <class Visit>
HWY_INLINE void visit_unsigned(int64_t bytes, const Visit& visit) {
  if (bytes == 1) return visit.template operator()<uint8_t>();
  if (bytes == 2) return visit.template operator()<uint16_t>();
  if (bytes == 4) return visit.template operator()<uint32_t>();
  visit.template operator()<uint64_t>();
}

/// As visit_dtype(), for the types that Highway computes in, with uint8_t for bool.
template <class Visit>
HWY_INLINE void visit_lane_type(DType dtype, const Visit& visit) {
  switch (dtype) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the template arguments differ
    case DType::f32: return visit.template operator()<float>();
    case DType::f64: return visit.template operator()<double>();
    case DType::i8: return visit.template operator()<int8_t>();
    case DType::i16: return visit.template operator()<int16_t>();
    case DType::i32: return visit.template operator()<int32_t>();
    case DType::i64: return visit.template operator()<int64_t>();
    case DType::u16: return visit.template operator()<uint16_t>();
    case DType::u32: return visit.template operator()<uint32_t>();
    case DType::u64: return visit.template operator()<uint64_t>();
    default: return visit.template operator()<uint8_t>();
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

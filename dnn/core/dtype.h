#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "dnn/core/error.h"
#include "dnn/core/half.h"

namespace wrenlite {

/// Element types. Quantised tensors are plain integers; their scales are inputs of operators.
enum class DType : uint8_t { f32, f16, bf16, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean };

std::string_view describe(DType dtype);
int64_t element_bytes(DType dtype);

constexpr bool is_float(DType dtype) { return dtype <= DType::f64; }
constexpr bool is_integer(DType dtype) { return dtype >= DType::i8 && dtype <= DType::u64; }

/// Calls `visitor.operator()<T>()` with the C++ type of `dtype`: `[&]<class T>() { ... }`.
template <class Visitor>
constexpr decltype(auto) visit_dtype(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::f32: return visitor.template operator()<float>();
    case DType::f16: return visitor.template operator()<Half>();
    case DType::bf16: return visitor.template operator()<BFloat16>();
    case DType::f64: return visitor.template operator()<double>();
    case DType::i8: return visitor.template operator()<int8_t>();
    case DType::i16: return visitor.template operator()<int16_t>();
    case DType::i32: return visitor.template operator()<int32_t>();
    case DType::i64: return visitor.template operator()<int64_t>();
    case DType::u8: return visitor.template operator()<uint8_t>();
    case DType::u16: return visitor.template operator()<uint16_t>();
    case DType::u32: return visitor.template operator()<uint32_t>();
    case DType::u64: return visitor.template operator()<uint64_t>();
    case DType::boolean: break;
  }
  return visitor.template operator()<bool>();
}

/// As visit_dtype, for code that only moves elements: T is the unsigned integer of that size.
template <class Visitor>
decltype(auto) visit_element_size(DType dtype, const Visitor& visitor) {
  switch (element_bytes(dtype)) {
    case 1: return visitor.template operator()<uint8_t>();
    case 2: return visitor.template operator()<uint16_t>();
    case 4: return visitor.template operator()<uint32_t>();
    default: return visitor.template operator()<uint64_t>();
  }
}

template <class T>
constexpr DType dtype_of = [] {
  auto dtype = DType::f32;
  while (!visit_dtype(dtype, []<class U>() { return std::is_same_v<T, U>; })) {
    dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
  }
  return dtype;
}();

/// The type that arithmetic on T is done in.
template <class T>
using Arithmetic = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

}  // namespace wrenlite

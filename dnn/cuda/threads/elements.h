#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "dnn/reference/formulas.h"

/// Operands whose element type is known only at run time. All threads of a kernel take the same
/// branch, which costs little beside the memory traffic, and saves compiling a kernel per type.
namespace wrenlite::dnn::cuda {

struct Source {
  const void* data = nullptr;
  DType dtype = DType::f32;

  /// T can hold every value of the element type, or else is an integer that it wraps into.
  template <class T>
  WRENLITE_HOST_DEVICE T load(int32_t i) const {
    switch (dtype) {
      case DType::f32: return at<float>(i);
      case DType::f16: return __half2float(at<__half>(i));
      case DType::bf16: return __bfloat162float(at<__nv_bfloat16>(i));
      case DType::f64: return at<double>(i);
      case DType::i8: return at<int8_t>(i);
      case DType::i16: return at<int16_t>(i);
      case DType::i32: return at<int32_t>(i);
      case DType::i64: return at<int64_t>(i);
      case DType::u8: return at<uint8_t>(i);
      case DType::u16: return at<uint16_t>(i);
      case DType::u32: return at<uint32_t>(i);
      case DType::u64: return at<uint64_t>(i);
      case DType::boolean: break;
    }
    return at<uint8_t>(i) != 0;
  }

  template <class T>
  WRENLITE_HOST_DEVICE T at(int32_t i) const {
    return static_cast<const T*>(data)[i];
  }
};

struct Target {
  void* data = nullptr;
  DType dtype = DType::f32;

  /// Converts as CopyProblem says.
  template <class T>
  WRENLITE_HOST_DEVICE void store(int32_t i, T value) const {
    switch (dtype) {
      case DType::f32: return put<float>(i, value);
      case DType::f16: at<__half>(i) = __float2half_rn(static_cast<float>(value)); return;
      case DType::bf16:
        at<__nv_bfloat16>(i) = __float2bfloat16_rn(static_cast<float>(value));
        return;
      case DType::f64: return put<double>(i, value);
      case DType::i8: return put<int8_t>(i, value);
      case DType::i16: return put<int16_t>(i, value);
      case DType::i32: return put<int32_t>(i, value);
      case DType::i64: return put<int64_t>(i, value);
      case DType::u8: return put<uint8_t>(i, value);
      case DType::u16: return put<uint16_t>(i, value);
      case DType::u32: return put<uint32_t>(i, value);
      case DType::u64: return put<uint64_t>(i, value);
      case DType::boolean: return put<bool>(i, value);
    }
  }

  template <class To, class From>
  WRENLITE_HOST_DEVICE void put(int32_t i, From value) const {
    at<To>(i) = formula::convert<To>(value);
  }

  template <class T>
  WRENLITE_HOST_DEVICE T& at(int32_t i) const {
    return static_cast<T*>(data)[i];
  }
};

/// Copies one element of `size` bytes, bit for bit.
WRENLITE_HOST_DEVICE inline void move_element(int size, void* target, int32_t to,
                                              const void* source, int32_t from) {
  const Target y{target};
  const Source x{source};
  if (size == 4) {
    y.at<uint32_t>(to) = x.at<uint32_t>(from);
  } else if (size == 8) {
    y.at<uint64_t>(to) = x.at<uint64_t>(from);
  } else if (size == 2) {
    y.at<uint16_t>(to) = x.at<uint16_t>(from);
  } else {
    y.at<uint8_t>(to) = x.at<uint8_t>(from);
  }
}

}  // namespace wrenlite::dnn::cuda

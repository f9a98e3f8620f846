#pragma once

#include <limits>

#include "dnn/cpu/axis_loops.h"

namespace wrenlite::dnn::cpu {

// The keys that a kernel makes at a time, which fit the first-level cache.
inline constexpr int64_t kKeysPerBlock = 2048;

/// NaN ranks first. `Key` is 64 bits wide if the elements are, and else 32.
template <class Key>
KeyFormat key_format(DType dtype, bool largest) {
  KeyFormat format{.element_bytes = element_bytes(dtype), .flip = largest ? 0 : -1};
  if (dtype >= DType::u8) format.flip ^= std::numeric_limits<Key>::min();
  if (dtype == DType::f16) format.infinity = 0x7C00;
  if (dtype == DType::bf16) format.infinity = 0x7F80;
  if (dtype == DType::f32) format.infinity = 0x7F80'0000;
  if (dtype == DType::f64) format.infinity = 0x7FF0'0000'0000'0000;
  return format;
}

/// Whether keys can number the elements of a line.
inline bool keys_can_index(const AxisSplit& split) {
  return split.length <= std::numeric_limits<int32_t>::max() - kKeyPadding;
}

}  // namespace wrenlite::dnn::cpu

#pragma once

#include <cmath>

#include "dnn/core/quantized.h"

namespace wrenlite::dnn {

/// Without the zero point.
inline float whole_steps(const Rounding& rounding, float steps) {
  const float clamped = std::fmin(std::fmax(steps, rounding.low), rounding.high);
  return rounding.ties == Ties::to_even ? std::nearbyint(clamped) : std::round(clamped);
}

inline uint8_t to_byte(const Rounding& rounding, float steps) {
  return static_cast<int32_t>(whole_steps(rounding, steps)) + rounding.zero_point;
}

/// The uint8 encoding of a range that includes 0. See ByteRangeProblem.
inline Encoding encoding_of_range(float lowest, float highest) {
  const float scale = lowest == highest ? 1 : (highest - lowest) / 255;
  const float steps = std::nearbyint(-lowest / scale);
  return {DType::u8, static_cast<int32_t>(steps > 0 ? std::fmin(steps, 255.0F) : 0), scale};
}

inline float decode(const Encoding& encoding, const void* values, int64_t index) {
  return static_cast<float>(byte_at(encoding.dtype, values, index) - encoding.zero_point) *
         encoding.scale;
}

}  // namespace wrenlite::dnn

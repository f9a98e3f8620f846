#pragma once

#include <bit>
#include <cstdint>

namespace wrenlite {

/// IEEE binary16, as storage: arithmetic happens in float.
struct Half {
  uint16_t bits = 0;

  Half() = default;
  explicit Half(float value);  // rounds to nearest, ties to even
  operator float() const;
};

/// The upper half of a float, as storage.
struct BFloat16 {
  uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(float value);  // rounds to nearest, ties to even
  operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace wrenlite

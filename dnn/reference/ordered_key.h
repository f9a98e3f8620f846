#pragma once

#include <bit>
#include <limits>
#include <type_traits>

#include "dnn/core/host_device.h"

namespace wrenlite::dnn {

/// An unsigned integer that compares as `value` does, with NaN last.
template <class Key, class T>
WRENLITE_HOST_DEVICE Key ordered_key(T value) {
  constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
  if constexpr (std::is_unsigned_v<T>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<Key>(std::make_signed_t<Key>{value}) ^ kSign;
  } else {
    using Float = std::conditional_t<sizeof(Key) == sizeof(float), float, double>;
    using Signed = std::make_signed_t<Key>;
    constexpr auto kInfinity = std::bit_cast<Signed>(std::numeric_limits<Float>::infinity());
    // In signed arithmetic and masks, which even SSE2 has for vectors.
    const auto bits = std::bit_cast<Signed>(static_cast<Float>(value));
    const Signed magnitude = bits & std::numeric_limits<Signed>::max();
    const Signed negative = bits >> (8 * sizeof(Key) - 1);
    const Signed is_nan = -static_cast<Signed>(magnitude > kInfinity);
    return (static_cast<Key>((magnitude ^ negative) - negative) ^ kSign) | static_cast<Key>(is_nan);
  }
}

}  // namespace wrenlite::dnn

#include "dnn/core/half.h"

#include <cmath>

namespace wrenlite {
namespace {

constexpr uint32_t kFloatInfinity = 0x7f800000;
constexpr uint32_t kExponentShift = uint32_t{127 - 15} << 23;

uint32_t shift_right_to_even(uint32_t value, int places) {
  return (value + ((1U << (places - 1)) - 1) + ((value >> places) & 1)) >> places;
}

}  // namespace

Half::Half(float value) {
  const float magnitude = std::fabs(value);
  if (std::isnan(value)) {
    bits = 0x7e00;
  } else if (magnitude >= 65520.0F) {
    bits = 0x7c00;
  } else if (magnitude < 0x1p-14F) {
    bits = static_cast<uint16_t>(std::nearbyint(magnitude * 0x1p24F));
  } else {
    bits = shift_right_to_even(std::bit_cast<uint32_t>(magnitude) - kExponentShift, 13);
  }
  if (std::signbit(value)) bits |= 0x8000;
}

Half::operator float() const {
  const uint32_t rest = bits & 0x7fffU;
  float magnitude = 0;
  if (rest >= 0x7c00) {
    magnitude = std::bit_cast<float>(kFloatInfinity | rest << 13);
  } else if (rest < 0x400) {
    magnitude = static_cast<float>(rest) * 0x1p-24F;
  } else {
    magnitude = std::bit_cast<float>((rest << 13) + kExponentShift);
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

BFloat16::BFloat16(float value)
    : bits(std::isnan(value) ? 0x7fc0 : shift_right_to_even(std::bit_cast<uint32_t>(value), 16)) {}

}  // namespace wrenlite

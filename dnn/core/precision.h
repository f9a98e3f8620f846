#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wrenlite::dnn {

/// What the float32 operands of convolutions and matrix products may be rounded to. Sums, and all
/// tensors, stay float32. The values are those of WrenlitePrecision.
enum class Precision : uint8_t { float32, bfloat16, tf32, float16 };

inline constexpr std::array<std::string_view, 4> kPrecisionNames = {"float32", "bfloat16", "tf32",
                                                                    "float16"};

inline std::string_view describe(Precision precision) {
  return kPrecisionNames.at(static_cast<size_t>(precision));
}

}  // namespace wrenlite::dnn

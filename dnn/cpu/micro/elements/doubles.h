#pragma once

// Vectors of doubles, for float32 functions that would lose too many bits in float32.

#include "dnn/cpu/micro/math.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

using DoubleTag = hn::ScalableTag<double>;
using Doubles = hn::Vec<DoubleTag>;
inline constexpr DoubleTag kDoubleTag;
inline constexpr hn::RebindToUnsigned<DoubleTag> kDoubleBitsTag;
inline constexpr int64_t kDoubleLanes = hn::MaxLanes(kDoubleTag);

/// Adding this to a magnitude below 2^51 rounds it, and leaves that integer in the lowest bits.
inline constexpr double kRoundingShift = 0x1.8p52;

HWY_INLINE Doubles doubles(double value) { return hn::Set(kDoubleTag, value); }

HWY_INLINE Doubles load_widened(const float* from) {
  return hn::PromoteTo(kDoubleTag, hn::LoadU(hn::Rebind<float, DoubleTag>(), from));
}

HWY_INLINE void store_narrowed(Doubles v, float* to) {
  const hn::Rebind<float, DoubleTag> floats;
  hn::StoreU(hn::DemoteTo(floats, v), floats, to);
}

/// 2^x to 2e-9, as far as float32 reaches.
HWY_INLINE Doubles exp2_for_float(Doubles x) {
  x = hn::Min(hn::Max(x, doubles(-200)), doubles(200));
  const Doubles shifted = x + doubles(kRoundingShift);
  const Doubles fraction = polynomial(
      x - (shifted - doubles(kRoundingShift)), 1.0, 0.6931472028571215, 0.24022647913338857,
      0.05550332467873553, 0.00961843737700217, 0.0013398875441330352, 0.00015353359141734822);
  return hn::BitCast(kDoubleTag, hn::BitCast(kDoubleBitsTag, fraction) +
                                     hn::ShiftLeft<52>(hn::BitCast(kDoubleBitsTag, shifted)));
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

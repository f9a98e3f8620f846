#pragma once

#include "dnn/cpu/micro/vector.h"
#include "dnn/cpu/weight_only_loops.h"

/// Reading a CodedMatrix by vectors of columns.
namespace wrenlite::dnn::cpu::WRENLITE_ISA {

inline constexpr int64_t kStrip = CodedMatrix::kStrip;
// How far ahead to prefetch, in words of a strip, each a cache line.
inline constexpr int64_t kCodesAhead = 32;

/// Where a vector of columns starts among entries with `lines` per strip. Vectors past the last
/// strip read that one again.
HWY_INLINE int64_t start_of(const CodedOperand& b, int64_t lines, int64_t column) {
  return least(column / kStrip, b.strips - 1) * lines * kStrip + column % kStrip;
}

template <int Bits>
HWY_INLINE Vec zero_points_at(const CodedOperand& b, int64_t entry) {
  if (b.zero_points != nullptr) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Tag>(), b.zero_points + entry);
    return hn::ConvertTo(kTag, hn::PromoteTo(hn::RebindToSigned<Tag>(), bytes));
  }
  if (b.real_zero_points != nullptr) return hn::LoadU(kTag, b.real_zero_points + entry);
  return splat(1 << (Bits - 1));
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

#pragma once

#include "dnn/cpu/micro/vector.h"
#include "dnn/cpu/weight_only_loops.h"

/// Reading a CodedMatrix by vectors of columns.
namespace wrenlite::dnn::cpu::WRENLITE_ISA {

inline constexpr int64_t kStrip = CodedMatrix::kStrip;

/// Where a vector of columns starts among entries with `lines` per strip. Vectors past the last
/// strip read that one again.
HWY_INLINE int64_t start_of(const CodedOperand& b, int64_t lines, int64_t column) {
  return least(column / kStrip, b.strips - 1) * lines * kStrip + column % kStrip;
}

/// Prefetches the strips that follow a tile of columns while that is read. It goes through them
/// from start to end, because memory sends one stream twice as fast as the tile's several.
template <int Vectors>
class Upcoming {
 public:
  HWY_INLINE Upcoming(const CodedOperand& b, int64_t column, bool is_one_row)
      : codes_(b.codes + (column / kStrip + kStrips) * b.words * kStrip),
        scales_(b.scales),
        short_scales_(is_one_row ? b.short_scales : nullptr),
        entry_((column / kStrip + kStrips) * b.blocks * kStrip),
        bypasses_cache_(is_one_row && b.bypasses_cache) {}

  /// Once for each word, and for each block.
  HWY_INLINE void fetch_codes() {
    fetch(codes_);
    codes_ += kStrips * kStrip;
  }
  HWY_INLINE void fetch_scales() {
    short_scales_ != nullptr ? fetch(short_scales_ + entry_) : fetch(scales_ + entry_);
    entry_ += kStrips * kStrip;
  }

 private:
  static constexpr int kStrips = (Vectors * kLanes + kStrip - 1) / kStrip;

  template <class T>
  HWY_INLINE void fetch(const T* next) const {
    WRENLITE_UNROLL for (int i = 0; i < kStrips; ++i, next += kStrip) {
      bypasses_cache_ ? __builtin_prefetch(next, 0, 0) : __builtin_prefetch(next, 0, 2);
    }
  }

  const uint32_t* codes_;
  const float* scales_;
  const uint16_t* short_scales_;
  int64_t entry_;
  bool bypasses_cache_;
};

HWY_INLINE Vec scales_at(const CodedOperand& b, int64_t entry, bool is_one_row) {
  if (!is_one_row || b.short_scales == nullptr) return hn::LoadU(kTag, b.scales + entry);
  const auto shorts = hn::LoadU(hn::Rebind<uint16_t, Tag>(), b.short_scales + entry);
  return hn::BitCast(kTag, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Tag>(), shorts)));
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

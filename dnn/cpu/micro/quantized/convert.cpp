// Between sums, floats and bytes. No product is fused with a sum here, because the results must be
// the same with and without that instruction.

#include "dnn/cpu/micro/quantized/bytes.h"
#include "dnn/cpu/micro/quantized/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

// Adding this rounds to a whole number, which is left in the lowest bits.
constexpr float kRoundingShift = 0x1.8p23F;
// So many vectors of floats make one of bytes.
constexpr int kStripVectors = 4;

HWY_INLINE Vec bits(int32_t value) { return hn::BitCast(kTag, hn::Set(kIntTag, value)); }

/// If TiesToEven is false, the Rounding says where ties go.
template <bool TiesToEven>
class Rounder {
 public:
  HWY_INLINE explicit Rounder(const Rounding& rounding)
      : low_(splat(rounding.low)),
        high_(splat(rounding.high)),
        nudge_(bits(rounding.ties == Ties::away_from_zero ? 1 : 0)),
        zero_point_(hn::Set(kIntTag, rounding.zero_point)) {}

  HWY_INLINE Vec whole_steps(Vec steps) const { return shifted(steps) - splat(kRoundingShift); }

  /// `access` covers one vector, and is whole if there are more.
  template <int Count, bool IsWhole>
  HWY_INLINE void store(const Vec (&steps)[Count], ByteAccess<NarrowTag, IsWhole> access,
                        uint8_t* to) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    // Saturating packs narrow two vectors at a time, and apply the lower bound on the way.
    const auto whole = [&](Vec v) { return _mm512_cvtps_epi32(nudged(at_most(v, high_)).raw); };
    const __m128i lowest = _mm512_castsi512_si128(whole(low_));
    const auto above_lowest = [&](int first) WRENLITE_INLINE_LAMBDA {
      const __m512i pair =
          _mm512_packs_epi32(whole(steps[first % Count]), whole(steps[(first + 1) % Count]));
      return _mm512_subs_epi16(pair, _mm512_broadcastw_epi16(lowest));
    };
    const __m512i base =
        _mm512_broadcastb_epi8(_mm_add_epi32(lowest, _mm512_castsi512_si128(zero_point_.raw)));
    const __m512i mixed = _mm512_packus_epi16(above_lowest(0), above_lowest(Count > 2 ? 2 : 0));
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m512i bytes = _mm512_add_epi8(_mm512_permutexvar_epi32(order, mixed), base);
    if constexpr (Count == 1) access.store({_mm512_castsi512_si128(bytes)}, to);
    if constexpr (Count > 1) std::memcpy(to, &bytes, Count * kLanes);
#else
    unrolled<Count>([&](auto v) WRENLITE_INLINE_LAMBDA {
      const Ints values = hn::BitCast(kIntTag, shifted(steps[v.value])) + zero_point_;
      access.store(hn::TruncateTo(NarrowTag(), hn::BitCast(hn::RebindToUnsigned<Tag>(), values)),
                   to + v.value * kLanes);
    });
#endif
  }

 private:
  /// Setting the last bit moves a tie away from zero, and moves no other value past one.
  HWY_INLINE Vec nudged(Vec steps) const { return TiesToEven ? steps : hn::Or(steps, nudge_); }

  HWY_INLINE Vec shifted(Vec steps) const {
    return nudged(hn::Min(hn::Max(steps, low_), high_)) + splat(kRoundingShift);
  }

  Vec low_;
  Vec high_;
  Vec nudge_;
  Ints zero_point_;
};

/// A byte in the lowest bits of 2^23 adds its value to it. Flipping the top bit of an int8 makes a
/// uint8 that is 128 larger.
class Decoder {
 public:
  HWY_INLINE explicit Decoder(const Encoding& encoding, int32_t flip)
      : flips_(hn::Or(splat(0x1p23F), bits(flip))),
        zero_(splat(0x1p23F + static_cast<float>(encoding.zero_point + flip))),
        scale_(splat(encoding.scale)) {}
  HWY_INLINE explicit Decoder(const Encoding& encoding)
      : Decoder(encoding, encoding.dtype == DType::i8 ? 128 : 0) {}

  HWY_INLINE Vec operator()(hn::Vec<NarrowTag> bytes) const {
    return (hn::Xor(hn::BitCast(kTag, hn::PromoteTo(kIntTag, bytes)), flips_) - zero_) * scale_;
  }

 private:
  Vec flips_;
  Vec zero_;
  Vec scale_;
};

/// Calls body(first column, count, access) for strips of `count` vectors, which is a constant.
template <class Body>
HWY_INLINE void for_each_strip(int64_t columns, const Body& body) {
  constexpr int64_t kWidth = kStripVectors * kLanes;
  const ByteAccess<NarrowTag, true> whole;
  int64_t i = 0;
  for (; i + kWidth <= columns; i += kWidth)
    body(i, std::integral_constant<int, kStripVectors>(), whole);
  const int64_t vectors_left = (columns - i) / kLanes;
  unrolled<kStripVectors - 1>([&](auto v) WRENLITE_INLINE_LAMBDA {
    if (vectors_left == v.value + 1)
      body(i, std::integral_constant<int, decltype(v)::value + 1>(), whole);
  });
  i += vectors_left * kLanes;
  if (i < columns)
    body(i, std::integral_constant<int, 1>(), ByteAccess<NarrowTag, false>{columns - i});
}

HWY_INLINE Vec load_sums(const Word* sums) {
  return hn::ConvertTo(kTag, hn::LoadU(kIntTag, reinterpret_cast<const int32_t*>(sums)));
}

enum class Residual { none, before_rounding, after_rounding };

/// IsPlain: with no bias, and ties to even.
template <bool IsPlain, Residual Mode>
HWY_NOINLINE void requantize_as(const ScaledSums& given, const Requantization& how,
                                ByteSource residual, ByteTarget y) {
  const ScaledSums s = given;
  const Rounder<IsPlain> first(how.first);
  const Vec first_scale = splat(how.first_scale);
  const Decoder decoder(how.residual);
  const Rounder<IsPlain> last(how.last);
  for_each_strip(s.columns, [&](int64_t i, auto count, auto access) WRENLITE_INLINE_LAMBDA {
    constexpr int kCount = decltype(count)::value;
    Vec scales[kCount];
    Vec bias[kCount];
    unrolled<kCount>([&](auto v) WRENLITE_INLINE_LAMBDA {
      scales[v.value] = hn::LoadU(kTag, s.scales + i + v.value * kLanes);
      bias[v.value] = s.bias == nullptr ? zero() : hn::LoadU(kTag, s.bias + i + v.value * kLanes);
    });
    for (int64_t row = 0; row < s.rows; ++row) {
      Vec steps[kCount];
      unrolled<kCount>([&](auto v) WRENLITE_INLINE_LAMBDA {
        const int64_t column = i + v.value * kLanes;
        Vec value = load_sums(s.sums.data + row * s.sums.pitch + column) * scales[v.value];
        if constexpr (!IsPlain) value += bias[v.value];
        if constexpr (Mode == Residual::after_rounding)
          value = first.whole_steps(value) * first_scale;
        if constexpr (Mode != Residual::none)
          value += decoder(access.load(residual.data + row * residual.pitch + column));
        steps[v.value] = value;
      });
      last.store(steps, access, y.data + row * y.pitch + i);
    }
  });
}

template <bool IsPlain>
HWY_INLINE auto find_requantizer(const Requantization& how, bool has_residual) {
  if (!has_residual) return requantize_as<IsPlain, Residual::none>;
  return how.rounds_twice ? requantize_as<IsPlain, Residual::after_rounding>
                          : requantize_as<IsPlain, Residual::before_rounding>;
}

}  // namespace

void to_floats(const ScaledSums& sums, Target y) {
  const ScaledSums s = sums;
  for (int64_t row = 0; row < s.rows; ++row) {
    for_each_vector(s.columns, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      Vec value = load_sums(s.sums.data + row * s.sums.pitch + i) * hn::LoadU(kTag, s.scales + i);
      if (s.bias != nullptr) value += hn::LoadU(kTag, s.bias + i);
      lanes.store(value, y.data + row * y.pitch + i);
    });
  }
}

void requantize(const ScaledSums& sums, const Requantization& how, ByteSource residual,
                ByteTarget y) {
  const bool is_plain =
      sums.bias == nullptr && how.first.ties == Ties::to_even && how.last.ties == Ties::to_even;
  const bool has_residual = residual.data != nullptr;
  (is_plain ? find_requantizer<true>(how, has_residual)
            : find_requantizer<false>(how, has_residual))(sums, how, residual, y);
}

void decode(const Encoding& encoding, ByteSource x, Target y, int64_t rows, int64_t columns) {
  const Decoder decoder(encoding);
  join_dense_rows(rows, columns, x.pitch, y.pitch);
  for_each_bytes<NarrowTag>(rows, columns,
                            [&](int64_t row, int64_t i, auto access) WRENLITE_INLINE_LAMBDA {
                              const Vec value = decoder(access.load(x.data + row * x.pitch + i));
                              access.floats().store(value, y.data + row * y.pitch + i);
                            });
}

void encode(float scale, const Rounding& rounding, Source x, ByteTarget y, int64_t rows,
            int64_t columns) {
  const Rounder<false> rounder(rounding);
  join_dense_rows(rows, columns, x.pitch, y.pitch);
  for (int64_t row = 0; row < rows; ++row) {
    for_each_strip(columns, [&](int64_t i, auto count, auto access) WRENLITE_INLINE_LAMBDA {
      Vec steps[decltype(count)::value];
      unrolled<decltype(count)::value>([&](auto v) WRENLITE_INLINE_LAMBDA {
        steps[v.value] =
            access.floats().load(x.data + row * x.pitch + i + v.value * kLanes) / splat(scale);
      });
      rounder.store(steps, access, y.data + row * y.pitch + i);
    });
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

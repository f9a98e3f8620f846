#include "dnn/cpu/micro/axes/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

template <class Key>
struct Keys {
  static constexpr hn::ScalableTag<Key> kKeys{};
  static constexpr int64_t kCount = hn::MaxLanes(kKeys);
  static constexpr Key kHighest = hwy::LimitsMax<Key>();
  static constexpr Key kLowest = hwy::LimitsMin<Key>();
  static_assert(kCount <= kKeyPadding);
  using Vector = decltype(hn::Zero(kKeys));

  static HWY_INLINE Vector all(int64_t value) { return hn::Set(kKeys, static_cast<Key>(value)); }
  static HWY_INLINE Vector load(const Key* from) { return hn::LoadU(kKeys, from); }

  /// `Bits` is the signed integer of the elements' size.
  template <class Bits>
  static void read_as(const KeyFormat& format, const Bits* x, Key* keys, int64_t count) {
    const bool is_float = format.infinity != 0;
    const Vector infinity = all(format.infinity);
    const Vector flip = all(format.flip);
    const Vector nan = all(format.nan_ranks_first ? kHighest : kLowest);
    const auto convert = [&](const Bits* from) WRENLITE_INLINE_LAMBDA {
      Vector bits;
      if constexpr (sizeof(Bits) == sizeof(Key)) {
        bits = load(from);
      } else {
        bits = hn::PromoteTo(kKeys, hn::LoadU(hn::Rebind<Bits, decltype(kKeys)>(), from));
      }
      if (!is_float) return hn::Xor(bits, flip);
      const Vector magnitude = hn::And(bits, all(hwy::LimitsMax<Bits>()));
      const Vector negative = hn::BroadcastSignBit(bits);
      const Vector key = hn::Xor(magnitude, negative) - negative;
      return hn::IfThenElse(magnitude > infinity, nan, hn::Xor(key, flip));
    };
    Bits few[kCount] = {};
    if (count < kCount) {
      x = static_cast<const Bits*>(std::memcpy(few, x, count * sizeof(Bits)));
      count = kCount;
    }
    // The last vector overlaps the one before it.
    for (int64_t i = 0; i < count; i += kCount) {
      const int64_t at = least(i, count - kCount);
      hn::StoreU(convert(x + at), kKeys, keys + at);
    }
  }

  static void read(const KeyFormat& format, const void* x, Key* keys, int64_t count) {
    if constexpr (sizeof(Key) == 4) {
      if (format.element_bytes == 1)
        return read_as(format, static_cast<const int8_t*>(x), keys, count);
      if (format.element_bytes == 2)
        return read_as(format, static_cast<const int16_t*>(x), keys, count);
    }
    read_as(format, static_cast<const Key*>(x), keys, count);
  }

  static void best_of_rows(Rows<const Key> keys, int64_t rows, int64_t columns, TieBreak ties,
                           Key bound, Key* best, Key* places) {
    const int64_t whole = (columns - 1) / kCount * kCount;
    const auto is_inside = hn::FirstN(kKeys, columns - whole);
    for (int64_t row = 0; row < rows; ++row) {
      const Key* line = keys.data + row * keys.pitch;
      const Vector rest = load(line + whole);
      Vector highest = hn::IfThenElse(is_inside, rest, all(kLowest));
      for (int64_t i = 0; i < whole; i += kCount) highest = hn::Max(highest, load(line + i));
      highest = hn::MaxOfLanes(kKeys, highest);
      const Key key = hn::GetLane(highest);
      best[row] = key;
      if (key < bound) continue;
      // The first place is the highest of the complemented ones.
      Key flip = ties.last_of_equals ? 0 : -1;
      if (HWY_UNLIKELY(key == kHighest)) flip = ties.last_of_highest ? 0 : -1;
      Vector place = hn::Iota(kKeys, 0);
      Vector found = all(kLowest);
      const auto note = [&](auto is_match) WRENLITE_INLINE_LAMBDA {
        found = hn::IfThenElse(is_match, hn::Max(found, hn::Xor(place, all(flip))), found);
      };
      for (int64_t i = 0; i < whole; i += kCount, place += all(kCount))
        note(load(line + i) == highest);
      note(hn::And(is_inside, rest == highest));
      places[row] = hn::GetLane(hn::MaxOfLanes(kKeys, found)) ^ flip;
    }
  }

  static void best_of_columns(Rows<const Key> keys, IndexRange rows, int64_t columns, TieBreak ties,
                              Key* best, Key* places) {
    const auto last_of_equals = hn::FirstN(kKeys, ties.last_of_equals ? kCount : 0);
    const auto nan_differs =
        hn::FirstN(kKeys, ties.last_of_equals != ties.last_of_highest ? kCount : 0);
    for (int64_t c = 0; c < columns; c += kCount) {
      Vector highest = rows.begin == 0 ? all(kLowest) : load(best + c);
      Vector place = rows.begin == 0 ? all(0) : load(places + c);
      Vector row = all(rows.begin);
      const Key* from = keys.data + c;
      for (int64_t i = rows.begin; i < rows.end; ++i, from += keys.pitch, row += all(1)) {
        const Vector key = load(from);
        const auto wins_tie = hn::Xor(last_of_equals, hn::And(nan_differs, key == all(kHighest)));
        place =
            hn::IfThenElse(hn::Or(key > highest, hn::And(wins_tie, key == highest)), row, place);
        highest = hn::Max(highest, key);
      }
      hn::StoreU(highest, kKeys, best + c);
      hn::StoreU(place, kKeys, places + c);
    }
  }

  static int64_t select(const Key* keys, int64_t count, Key bound, Key* places) {
    // Few pass, so a word of flags at a time is faster than compressing each vector.
    constexpr int64_t kFlags = 64;
    int64_t found = 0;
    for (int64_t first = 0; first < count; first += kFlags) {
      const int64_t size = least(kFlags, count - first);
      uint64_t fails = size < kFlags ? ~uint64_t{0} << size : 0;
      for (int64_t i = 0; i < size; i += kCount) {
        uint8_t bits[8] = {};
        hn::StoreMaskBits(kKeys, load(keys + first + i) < all(bound), bits);
        fails |= static_cast<uint64_t>(bits[0] | bits[1] << 8) << i;
      }
      for (uint64_t passes = ~fails; passes != 0; passes &= passes - 1)
        places[found++] = static_cast<Key>(first + __builtin_ctzll(passes));
    }
    return found;
  }

  static void count_higher(const Key* keys, int64_t count, Key* higher) {
    for (int64_t i = 0; i < count; i += kCount) {
      const Vector own = load(keys + i);
      Vector total = all(0);
#pragma GCC unroll 2
      for (int64_t j = 0; j < count; ++j) total -= hn::VecFromMask(kKeys, all(keys[j]) > own);
      hn::StoreU(total, kKeys, higher + i);
    }
  }

  static constexpr KeyLoops<Key> kLoops = {read, best_of_rows, best_of_columns, select,
                                           count_higher};
};

}  // namespace

constinit const KeyLoops<int32_t> kNarrowKeyLoops = Keys<int32_t>::kLoops;
constinit const KeyLoops<int64_t> kWideKeyLoops = Keys<int64_t>::kLoops;

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

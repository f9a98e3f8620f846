// Products with weights of 4 or 8 bits. A lane is a column, so no sum crosses lanes.

#include "dnn/cpu/micro/coded_matrix.h"
#include "dnn/cpu/micro/loops.h"
#include "dnn/cpu/micro/quantized/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

constexpr hn::RebindToUnsigned<Tag> kWordTag;
constexpr hn::RebindToSigned<Tag> kIntTag;
using Words = hn::Vec<decltype(kWordTag)>;

// The vectors of columns that share each broadcast of the row. More would spill registers.
constexpr int kVectors = kRegisters == 32 ? 4 : 2;

template <int Bits>
constexpr int kCodes = 32 / Bits;

HWY_INLINE Vec to_floats(Words words) { return hn::ConvertTo(kTag, hn::BitCast(kIntTag, words)); }

// A code becomes a float with no conversion: it is masked where it lies in half a word, under the
// exponent that gives its lowest bit the value 1. That float is the code plus a power of two, which
// is subtracted along with the zero point.
constexpr uint32_t power_bits(int shift) { return (127U + 23 - shift) << 23; }
constexpr float power_under(int shift) { return static_cast<float>(1 << (23 - shift)); }

/// The products of a row with kVectors vectors of columns. A fractional zero point would be rounded
/// away beside the power of two, so it is subtracted apart.
template <int Bits, bool HasRealZeroPoints>
HWY_NOINLINE void multiply_columns(const CodedOperand& b, const float* row, int64_t column,
                                   float* results) {
  constexpr int kPlaces = kCodes<Bits> / 2;
  // Two sums per vector hide the latency of a multiply-add.
  constexpr int kChains = 2;
  // The compiler would distribute a known constant over the masks, at an operation for each code.
  const volatile uint32_t exponent_bits = 0x7f800000;
  const Words any_exponent = hn::Set(kWordTag, exponent_bits);
  const uint32_t* codes[kVectors];
  int64_t entries[kVectors];
  Vec totals[kVectors];
  unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
    codes[v.value] = b.codes + start_of(b, b.words, column + v.value * kLanes);
    entries[v.value] = start_of(b, b.blocks, column + v.value * kLanes);
    totals[v.value] = zero();
  });
  Upcoming<kVectors> upcoming(b, column, /*is_one_row=*/true);
  for (int64_t block = 0, word = 0; word < b.words; ++block) {
    upcoming.fetch_scales();
    Vec sums[kChains][kVectors];
    Vec zero_points[kVectors];
    Vec offsets[kPlaces][kVectors];
    unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
      zero_points[v.value] = zero_points_at<Bits>(b, entries[v.value] + block * kStrip);
      unrolled<kChains>([&](auto c) WRENLITE_INLINE_LAMBDA { sums[c.value][v.value] = zero(); });
      unrolled<kPlaces>([&](auto place) WRENLITE_INLINE_LAMBDA {
        const Vec power = splat(power_under(place.value * Bits));
        offsets[place.value][v.value] = HasRealZeroPoints ? power : power + zero_points[v.value];
      });
    });
    const int64_t end = least(word + b.block_words, b.words);
    do {
      upcoming.fetch_codes();
      Words halves[kVectors];
      unrolled<kCodes<Bits>>([&](auto c) WRENLITE_INLINE_LAMBDA {
        constexpr int kCode = c.value;
        constexpr int kShift = kCode % kPlaces * Bits;
        const Words mask = hn::Set(kWordTag, power_bits(kShift) | ((1U << Bits) - 1) << kShift);
        const Vec x = splat(row[word * kCodes<Bits> + kCode]);
        unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
          const uint32_t* from = codes[v.value] + word * kStrip;
          if constexpr (kShift == 0) {
            const Words whole = hn::LoadU(kWordTag, from);
            halves[v.value] = (kCode == 0 ? whole : hn::ShiftRight<16>(whole)) | any_exponent;
          }
          Vec weight = hn::BitCast(kTag, halves[v.value] & mask) - offsets[kShift / Bits][v.value];
          if constexpr (HasRealZeroPoints) weight -= zero_points[v.value];
          Vec& sum = sums[kCode % kChains][v.value];
          sum = hn::MulAdd(x, weight, sum);
        });
      });
    } while (++word < end);
    unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
      const Vec sum = sums[0][v.value] + sums[1][v.value];
      const Vec scale = hn::LoadU(kTag, b.scales + entries[v.value] + block * kStrip);
      totals[v.value] = hn::MulAdd(sum, scale, totals[v.value]);
    });
  }
  unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
    hn::Store(totals[v.value], kTag, results + v.value * kLanes);
  });
}

template <int Bits>
HWY_INLINE auto multiplier_for(const CodedOperand& b) {
  return b.real_zero_points != nullptr ? multiply_columns<Bits, true>
                                       : multiply_columns<Bits, false>;
}

template <int Bits>
void decode(const CodedOperand& b, IndexRange words, IndexRange columns, float* panel) {
  const int64_t pitch = (columns.end - columns.begin + kLanes - 1) / kLanes * kLanes;
  const Words mask = hn::Set(kWordTag, (1U << Bits) - 1);
  for (int64_t column = columns.begin; column < columns.end; column += kLanes) {
    const uint32_t* codes = b.codes + start_of(b, b.words, column);
    // The next call's codes have the time of a whole product to arrive.
    const uint32_t* upcoming = codes + (words.end - words.begin) * kStrip;
    float* to = panel + (column - columns.begin);
    for (int64_t word = words.begin, block = word / b.block_words; word < words.end; ++block) {
      const int64_t entry = start_of(b, b.blocks, column) + block * kStrip;
      const Vec scale = hn::LoadU(kTag, b.scales + entry);
      const Vec zero_point = zero_points_at<Bits>(b, entry);
      for (const int64_t end = least((block + 1) * b.block_words, words.end); word < end; ++word) {
        const Words loaded = hn::LoadU(kWordTag, codes + word * kStrip);
        __builtin_prefetch(upcoming + word * kStrip, 0, 2);
        unrolled<kCodes<Bits>>([&](auto c) WRENLITE_INLINE_LAMBDA {
          Words code = loaded;
          if constexpr (c.value > 0) code = hn::ShiftRight<c.value * Bits>(loaded);
          hn::Store((to_floats(code & mask) - zero_point) * scale, kTag, to);
          to += pitch;
        });
      }
    }
  }
}

void multiply_row(const CodedOperand& b, const float* row, IndexRange columns,
                  const Epilogue& epilogue, float* y) {
  const auto multiply = b.bits == 4 ? multiplier_for<4>(b) : multiplier_for<8>(b);
  for (int64_t column = columns.begin; column < columns.end; column += kVectors * kLanes) {
    HWY_ALIGN float results[kVectors * kLanes];
    multiply(b, row, column, results);
    finish_rows({results}, epilogue, {y}, {0, 1},
                {column, least(column + kVectors * kLanes, columns.end)});
  }
}

void decode_panel(const CodedOperand& b, IndexRange words, IndexRange columns, float* panel) {
  (b.bits == 4 ? decode<4> : decode<8>)(b, words, columns, panel);
}

}  // namespace

void finish_rows(Source sums, const Epilogue& epilogue, Target y, IndexRange rows,
                 IndexRange columns) {
  const int64_t width = columns.end - columns.begin;
  const Target first{y.data + rows.begin * y.pitch + columns.begin, y.pitch};
  for (int64_t row = rows.begin; row < rows.end; ++row, sums.data += sums.pitch) {
    for_each_vector(width, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      const int64_t column = columns.begin + i;
      Vec sum = hn::Load(kTag, sums.data + i);
      if (epilogue.bias != nullptr) sum += lanes.load(epilogue.bias + column);
      if (epilogue.addend.data != nullptr)
        sum += lanes.load(epilogue.addend.data + row * epilogue.addend.pitch + column);
      lanes.store(sum, y.data + row * y.pitch + column);
    });
  }
  if (epilogue.activation.function != UnaryFunction::identity)
    unary(epilogue.activation, {first.data, first.pitch}, first, rows.end - rows.begin, width);
}

constinit const WeightOnlyLoops kWeightOnlyLoops = {multiply_row, decode_panel, quantize_blocks,
                                                    &kShortBlocks,
#ifdef WRENLITE_HAS_int8_dot
                                                    &kInt8Blocks
#endif
};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

// Products with weights of 4 or 8 bits. A lane is a column, so no sum crosses lanes.

#include "dnn/cpu/micro/loops.h"
#include "dnn/cpu/weight_only_loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

constexpr hn::RebindToUnsigned<Tag> kWordTag;
constexpr hn::RebindToSigned<Tag> kIntTag;
using Words = hn::Vec<decltype(kWordTag)>;

constexpr int64_t kStrip = CodedMatrix::kStrip;
// The vectors of columns that share each broadcast of the row.
constexpr int kVectors = 4;
// A row's product is scale * (sum(x * code) - zero point * sum(x)). The two sums largely cancel, so
// they are kept short.
constexpr int64_t kRunDepth = 128;
// In words of a strip, each a cache line.
constexpr int64_t kPrefetchDistance = 16;

template <int Bits>
constexpr int kCodes = 32 / Bits;

/// Codes are masked where they lie, which saves a shift, and the row is divided by their places
/// instead. The highest code is shifted, because its top bit would be a sign.
template <int Bits>
struct PlaceFactors {
  constexpr PlaceFactors() {
    for (int i = 0; i < kLanes + kCodes<Bits>; ++i) {
      const int code = i % kCodes<Bits>;
      values[i] = code == kCodes<Bits> - 1 ? 1 : 1.0F / static_cast<float>(1 << (code * Bits));
    }
  }

  float values[kLanes + kCodes<Bits>] = {};
};

HWY_INLINE Vec to_floats(Words words) { return hn::ConvertTo(kTag, hn::BitCast(kIntTag, words)); }

template <int Bits, int Code>
HWY_INLINE Vec code_in_place(Words words) {
  if constexpr (Code == kCodes<Bits> - 1) {
    return to_floats(hn::ShiftRight<32 - Bits>(words));
  } else {
    return to_floats(words & hn::Set(kWordTag, ((1U << Bits) - 1) << (Code * Bits)));
  }
}

/// Where a vector of columns starts among entries with `lines` per strip. Vectors past the last
/// strip read that one again.
HWY_INLINE int64_t start_of(const CodedOperand& b, int64_t lines, int64_t column) {
  return least(column / kStrip, b.strips - 1) * lines * kStrip + column % kStrip;
}

template <int Bits>
HWY_INLINE Vec zero_points_at(const CodedOperand& b, int64_t entry) {
  if (b.zero_points != nullptr) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Tag>(), b.zero_points + entry);
    return hn::ConvertTo(kTag, hn::PromoteTo(kIntTag, bytes));
  }
  if (b.real_zero_points != nullptr) return hn::LoadU(kTag, b.real_zero_points + entry);
  return splat(1 << (Bits - 1));
}

/// Calls visit(block, begin, end) for runs of words that each lie in one block.
template <int Bits, class Visit>
HWY_INLINE void for_each_run(const CodedOperand& b, const Visit& visit) {
  for (int64_t block = 0, word = 0; word < b.words; ++block) {
    for (const int64_t block_end = least(word + b.block_words, b.words); word < block_end;) {
      const int64_t end = least(word + kRunDepth / kCodes<Bits>, block_end);
      visit(block, word, end);
      word = end;
    }
  }
}

/// The row divided by its codes' places and padded to whole words, then the sum of each run.
template <int Bits>
void prepare(const CodedOperand& b, const float* row, float* prepared) {
  static constexpr PlaceFactors<Bits> kFactors;
  for (int64_t k = b.depth; k < b.words * kCodes<Bits>; ++k) prepared[k] = 0;
  float* sums = prepared + b.words * kCodes<Bits>;
  for_each_run<Bits>(b, [&](int64_t, int64_t begin, int64_t end) WRENLITE_INLINE_LAMBDA {
    const int64_t first = begin * kCodes<Bits>;
    Vec sum = zero();
    for_each_vector(least(end * kCodes<Bits>, b.depth) - first,
                    [&](int64_t k, auto lanes) WRENLITE_INLINE_LAMBDA {
                      const Vec x = lanes.load(row + first + k);
                      const Vec factors = hn::LoadU(kTag, kFactors.values + k % kCodes<Bits>);
                      lanes.store(x * factors, prepared + first + k);
                      sum += x;
                    });
    *sums++ = sum_of_lanes(sum);
  });
}

/// The products of a row with kVectors vectors of columns.
template <int Bits>
HWY_NOINLINE void multiply_columns(const CodedOperand& b, const float* row, int64_t column,
                                   float* results) {
  // Two sums per vector hide the latency of a multiply-add, where there are registers for them.
  constexpr int kChains = kRegisters == 32 ? 2 : 1;
  const uint32_t* codes[kVectors];
  int64_t entries[kVectors];
  Vec totals[kVectors];
  unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
    codes[v.value] = b.codes + start_of(b, b.words, column + v.value * kLanes);
    entries[v.value] = start_of(b, b.blocks, column + v.value * kLanes);
    totals[v.value] = zero();
  });
  const float* row_sums = row + b.words * kCodes<Bits>;
  for_each_run<Bits>(b, [&](int64_t block, int64_t word, int64_t end) WRENLITE_INLINE_LAMBDA {
    Vec sums[kChains][kVectors];
    unrolled<kChains * kVectors>([&](auto s) WRENLITE_INLINE_LAMBDA {
      sums[s.value % kChains][s.value / kChains] = zero();
    });
    do {
      Words words[kVectors];
      unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
        const uint32_t* from = codes[v.value] + word * kStrip;
        words[v.value] = hn::LoadU(kWordTag, from);
        if constexpr (v.value * kLanes % kStrip == 0)
          __builtin_prefetch(from + kPrefetchDistance * kStrip);
      });
      unrolled<kCodes<Bits>>([&](auto c) WRENLITE_INLINE_LAMBDA {
        constexpr int kCode = c.value;
        const Vec x = splat(row[word * kCodes<Bits> + kCode]);
        unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
          Vec& sum = sums[kCode % kChains][v.value];
          sum = hn::MulAdd(x, code_in_place<Bits, kCode>(words[v.value]), sum);
        });
      });
    } while (++word < end);
    const Vec row_sum = splat(*row_sums++);
    unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
      const int64_t entry = entries[v.value] + block * kStrip;
      Vec sum = hn::NegMulAdd(zero_points_at<Bits>(b, entry), row_sum, sums[0][v.value]);
      if constexpr (kChains == 2) sum += sums[1][v.value];
      totals[v.value] = hn::MulAdd(sum, hn::LoadU(kTag, b.scales + entry), totals[v.value]);
    });
  });
  unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
    hn::Store(totals[v.value], kTag, results + v.value * kLanes);
  });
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

void prepare_row(const CodedOperand& b, const float* row, float* prepared) {
  (b.bits == 4 ? prepare<4> : prepare<8>)(b, row, prepared);
}

void multiply_row(const CodedOperand& b, const float* prepared, IndexRange columns,
                  const Epilogue& epilogue, float* y) {
  for (int64_t column = columns.begin; column < columns.end; column += kVectors * kLanes) {
    HWY_ALIGN float results[kVectors * kLanes];
    (b.bits == 4 ? multiply_columns<4> : multiply_columns<8>)(b, prepared, column, results);
    for_each_vector(least(kVectors * kLanes, columns.end - column), [&](int64_t i, auto lanes) {
      Vec sum = hn::Load(kTag, results + i);
      if (epilogue.bias != nullptr) sum += lanes.load(epilogue.bias + column + i);
      if (epilogue.addend.data != nullptr) sum += lanes.load(epilogue.addend.data + column + i);
      lanes.store(sum, y + column + i);
    });
  }
  if (epilogue.activation.function == UnaryFunction::identity) return;
  unary(epilogue.activation, {y + columns.begin}, {y + columns.begin}, 1,
        columns.end - columns.begin);
}

void decode_panel(const CodedOperand& b, IndexRange words, IndexRange columns, float* panel) {
  (b.bits == 4 ? decode<4> : decode<8>)(b, words, columns, panel);
}

}  // namespace

constinit const WeightOnlyLoops kWeightOnlyLoops = {prepare_row, multiply_row, decode_panel};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

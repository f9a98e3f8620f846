// The inner loops of attention: products of a few rows with a matrix that is not packed, such as a
// KV cache, and rotary embeddings.

#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

// A cache's rows lie far apart, where the processor's own prefetcher does not follow.
constexpr int64_t kRowsAhead = 16;
constexpr int kVectors = 4;
constexpr int kMostRows = 3;
// Each run of rows is summed from zero, and stays in the first-level cache for all columns.
constexpr int64_t kDepthPerRun = 64;

template <int Rows, int Vectors, class Lanes>
HWY_INLINE void add_rows(const ThinProduct& p, int64_t row, IndexRange depth, int64_t column,
                         Lanes lanes) {
  Vec sums[Rows][Vectors];
  unrolled<Rows * Vectors>(
      [&](auto s) WRENLITE_INLINE_LAMBDA { sums[s.value / Vectors][s.value % Vectors] = zero(); });
  const float* a = p.a.data + row * p.a.pitch;
  const float* b = p.b.data + depth.begin * p.b.pitch + column;
  for (int64_t k = depth.begin; k < depth.end; ++k, b += p.b.pitch) {
    unrolled<Vectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
      if constexpr (v.value * kLanes % 16 == 0)
        __builtin_prefetch(b + kRowsAhead * p.b.pitch + v.value * kLanes);
      const Vec values = lanes.load(b + v.value * kLanes);
      unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
        sums[r.value][v.value] =
            hn::MulAdd(splat(a[r.value * p.a.pitch + k]), values, sums[r.value][v.value]);
      });
    });
  }
  unrolled<Rows * Vectors>([&](auto s) WRENLITE_INLINE_LAMBDA {
    float* y =
        p.y.data + (row + s.value / Vectors) * p.y.pitch + column + s.value % Vectors * kLanes;
    const Vec sum = sums[s.value / Vectors][s.value % Vectors];
    lanes.store(depth.begin == 0 ? sum : sum + lanes.load(y), y);
  });
}

template <int Rows>
HWY_NOINLINE void add_rows(const ThinProduct& p, int64_t row, IndexRange depth) {
  if constexpr (Rows > 1) {
    if (p.rows - row < Rows) return add_rows<Rows - 1>(p, row, depth);
  }
  int64_t column = 0;
  for (; column + kVectors * kLanes <= p.columns; column += kVectors * kLanes)
    add_rows<Rows, kVectors>(p, row, depth, column, Whole());
  for (; column + 2 * kLanes <= p.columns; column += 2 * kLanes)
    add_rows<Rows, 2>(p, row, depth, column, Whole());
  for (; column < p.columns; column += kLanes)
    add_rows<Rows, 1>(p, row, depth, column, Partial(least(kLanes, p.columns - column)));
}

/// The sums of neighbouring lanes: those of `low` in the lower half.
HWY_INLINE Vec add_pairs(Vec low, Vec high) {
  return hn::ConcatEven(kTag, high, low) + hn::ConcatOdd(kTag, high, low);
}

/// The dot products of `a` with Count rows of b, each spread over kLanes / Count lanes.
template <int Count>
HWY_INLINE Vec dot_products(const ThinProduct& p, const float* a, int64_t first) {
  if constexpr (Count > 4) {
    const Vec low = dot_products<Count / 2>(p, a, first);
    return add_pairs(low, dot_products<Count / 2>(p, a, first + Count / 2));
  } else {
    Vec sums[4];
    const float* rows[4];
    unrolled<4>([&](auto r) WRENLITE_INLINE_LAMBDA {
      sums[r.value] = zero();
      rows[r.value] = p.b.data + least(first + r.value, p.columns - 1) * p.b.pitch;
    });
    for_each_vector(p.depth, [&](int64_t k, auto lanes) WRENLITE_INLINE_LAMBDA {
      const Vec x = lanes.load(a + k);
      unrolled<4>([&](auto r) WRENLITE_INLINE_LAMBDA {
        __builtin_prefetch(rows[r.value] + kRowsAhead * p.b.pitch + k);
        sums[r.value] = hn::MulAdd(x, lanes.load(rows[r.value] + k), sums[r.value]);
      });
    });
    return add_pairs(add_pairs(sums[0], sums[1]), add_pairs(sums[2], sums[3]));
  }
}

}  // namespace

void thin_product(const ThinProduct& p) {
  for (int64_t k = 0; k < p.depth; k += kDepthPerRun) {
    for (int64_t row = 0; row < p.rows; row += kMostRows)
      add_rows<kMostRows>(p, row, {k, least(k + kDepthPerRun, p.depth)});
  }
}

void thin_product_transposed(const ThinProduct& p) {
  for (int64_t column = 0; column < p.columns; column += kLanes) {
    const Partial last(least(kLanes, p.columns - column));
    for (int64_t row = 0; row < p.rows; ++row) {
      last.store(dot_products<kLanes>(p, p.a.data + row * p.a.pitch, column),
                 p.y.data + row * p.y.pitch + column);
    }
  }
}

void rotate_halves(const float* x, int64_t x_pitch, const float* cosines, const float* sines,
                   float* y, int64_t y_pitch, int64_t heads, int64_t pairs) {
  for_each_vector(pairs, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Vec cosine = lanes.load(cosines + i);
    const Vec sine = lanes.load(sines + i);
    for (int64_t head = 0; head < heads; ++head) {
      const Vec a = lanes.load(x + head * x_pitch + i);
      const Vec b = lanes.load(x + head * x_pitch + pairs + i);
      lanes.store(hn::NegMulAdd(b, sine, a * cosine), y + head * y_pitch + i);
      lanes.store(hn::MulAdd(a, sine, b * cosine), y + head * y_pitch + pairs + i);
    }
  });
}

void rotate_neighbours(const float* x, int64_t x_pitch, const float* cosines, const float* sines,
                       float* y, int64_t y_pitch, int64_t heads, int64_t pairs) {
  const auto halves = hn::ShiftRight<1>(hn::Iota(hn::RebindToSigned<Tag>(), 0));
  const auto twice_each = hn::IndicesFromVec(kTag, halves);
  const Vec signs = hn::OddEven(splat(1), splat(-1));
  for_each_vector(2 * pairs, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Partial angles(least(kLanes / 2, pairs - i / 2));
    const Vec cosine = hn::TableLookupLanes(angles.load(cosines + i / 2), twice_each);
    const Vec sine = hn::TableLookupLanes(angles.load(sines + i / 2), twice_each) * signs;
    for (int64_t head = 0; head < heads; ++head) {
      const Vec v = lanes.load(x + head * x_pitch + i);
      lanes.store(hn::MulAdd(hn::Reverse2(kTag, v), sine, v * cosine), y + head * y_pitch + i);
    }
  });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

#pragma once

// Sums and extremes of term(row, column, lanes), along rows or down columns.

#include "dnn/cpu/micro/vector.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

// Long sums are made from partial sums of this many terms, so that rounding errors grow slowly.
inline constexpr int64_t kTermsPerPartialSum = 256;

struct Sum {
  static HWY_INLINE Vec identity() { return zero(); }
  static HWY_INLINE Vec combine(Vec a, Vec b) { return a + b; }
};

template <bool IsMax>
struct Extreme {
  static HWY_INLINE Vec identity() { return splat(IsMax ? -kInfinity : kInfinity); }
  static HWY_INLINE Vec combine(Vec a, Vec b) { return IsMax ? maximum(a, b) : minimum(a, b); }
};

/// A maximum that may drop a NaN.
struct QuickMax : Extreme<true> {
  static HWY_INLINE Vec combine(Vec a, Vec b) { return hn::Max(a, b); }
};

/// The term that is just an element.
HWY_INLINE auto elements_of(Source x) {
  return [x](int64_t row, int64_t column, auto lanes)
             WRENLITE_INLINE_LAMBDA { return lanes.load(x.data + row * x.pitch + column); };
}

/// Folds one row into a vector, whose lanes remain to be combined.
template <class Fold, class Term>
HWY_INLINE Vec fold_into_lanes(int64_t row, int64_t columns, const Term& term) {
  constexpr int kChains = 4;
  constexpr int64_t kStep = kChains * kLanes;
  Vec total = Fold::identity();
  int64_t i = 0;
  while (i + kStep <= columns) {
    Vec chains[kChains];
    WRENLITE_UNROLL for (Vec& chain : chains) chain = Fold::identity();
    const int64_t end = least(columns, i + kTermsPerPartialSum * kStep);
    for (; i + kStep <= end; i += kStep) {
      WRENLITE_UNROLL for (int c = 0; c < kChains; ++c) chains[c] =
          Fold::combine(chains[c], term(row, i + c * kLanes, Whole()));
    }
    total = Fold::combine(total, Fold::combine(Fold::combine(chains[0], chains[1]),
                                               Fold::combine(chains[2], chains[3])));
  }
  for_each_vector(columns - i, [&](int64_t j, auto lanes) WRENLITE_INLINE_LAMBDA {
    total = Fold::combine(total, lanes.keep(term(row, i + j, lanes), Fold::identity()));
  });
  return total;
}

/// Lane i of the result combines the lanes of vectors[i]. Folding pairs of vectors together takes a
/// third of the shuffles that each would need alone. It overwrites the vectors.
template <class Fold>
HWY_NOINLINE Vec fold_lanes_of_each(Vec* vectors, int64_t count) {
#if HWY_TARGET != HWY_SCALAR
  for (int64_t width = kLanes; width > 1; width /= 2, count = (count + 1) / 2) {
    for (int64_t i = 0; i < count; i += 2) {
      const Vec low = vectors[i];
      const Vec high = vectors[least(i + 1, count - 1)];
      vectors[i / 2] =
          Fold::combine(hn::ConcatEven(kTag, high, low), hn::ConcatOdd(kTag, high, low));
    }
  }
#endif
  return vectors[0];
}

/// y[row] = the fold of that row, divided by `divisor`.
template <class Fold, class Term>
HWY_INLINE void fold_rows(int64_t rows, int64_t columns, const Term& term, float* y,
                          float divisor = 1) {
  for (int64_t first = 0; first < rows; first += kLanes) {
    const int64_t count = least(kLanes, rows - first);
    Vec totals[kLanes];
    for (int64_t i = 0; i < count; ++i) totals[i] = fold_into_lanes<Fold>(first + i, columns, term);
    const Vec results = fold_lanes_of_each<Fold>(totals, count) / splat(divisor);
    for_each_vector(count, [&](int64_t, auto lanes)
                               WRENLITE_INLINE_LAMBDA { lanes.store(results, y + first); });
  }
}

/// y[column] = the fold of that column, divided by `divisor`.
template <class Fold, class Term>
HWY_INLINE void fold_columns(int64_t rows, int64_t columns, const Term& term, float* y,
                             float divisor = 1) {
  // Bands that fit the first-level cache, so that each cache line is fetched once.
  const int64_t band = greatest(8, least(kTermsPerPartialSum, 4096 / columns));
  for (int64_t first = 0; first < rows; first += band) {
    const int64_t end = least(first + band, rows);
    for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      Vec even = Fold::identity();
      Vec odd = Fold::identity();
      int64_t row = first;
      for (; row + 2 <= end; row += 2) {
        even = Fold::combine(even, term(row, c, lanes));
        odd = Fold::combine(odd, term(row + 1, c, lanes));
      }
      Vec total = Fold::combine(row < end ? Fold::combine(even, term(row, c, lanes)) : even, odd);
      if (first > 0) total = Fold::combine(total, lanes.load(y + c));
      lanes.store(end == rows ? total / splat(divisor) : total, y + c);
    });
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

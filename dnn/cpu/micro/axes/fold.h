#pragma once

// Sums and extremes of term(row, column, lanes), along rows or down columns. Independent `Chains`
// hide the latency of combining. A costly term needs only one, which keeps the code small.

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

/// The term that is just an element.
HWY_INLINE auto elements_of(Source x) {
  return [x](int64_t row, int64_t column, auto lanes)
             WRENLITE_INLINE_LAMBDA { return lanes.load(x.data + row * x.pitch + column); };
}

/// The fold of term(i) for i from `begin` up to `end`, in steps of `step`.
template <class Fold, int Chains, class Term>
HWY_INLINE Vec fold_range(int64_t begin, int64_t end, int64_t step, const Term& term) {
  Vec total = Fold::identity();
  if constexpr (Chains > 1) {
    Vec chains[Chains];
    WRENLITE_UNROLL for (Vec& chain : chains) chain = total;
    for (; begin + Chains * step <= end; begin += Chains * step) {
      WRENLITE_UNROLL for (int c = 0; c < Chains; ++c) chains[c] =
          Fold::combine(chains[c], term(begin + c * step));
    }
    total = chains[0];
    WRENLITE_UNROLL for (int c = 1; c < Chains; ++c) total = Fold::combine(total, chains[c]);
  }
  for (; begin < end; begin += step) total = Fold::combine(total, term(begin));
  return total;
}

/// Lane i of the result combines the lanes of vectors[i], if Count is kLanes. Folding pairs of
/// vectors together takes half the shuffles that each would need alone.
template <class Fold, int Count>
HWY_INLINE Vec fold_pairs(const Vec* vectors) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (Count > 1) {
    const Vec low = fold_pairs<Fold, Count / 2>(vectors);
    const Vec high = fold_pairs<Fold, Count / 2>(vectors + Count / 2);
    return Fold::combine(hn::ConcatEven(kTag, high, low), hn::ConcatOdd(kTag, high, low));
  }
#endif
  return *vectors;
}

template <class Fold>
HWY_NOINLINE void store_folded_lanes(const Vec* vectors, int64_t count, float divisor, float* y) {
  const Vec results = fold_pairs<Fold, kLanes>(vectors) / splat(divisor);
  if (count == kLanes) return Whole().store(results, y);
  Partial(count).store(results, y);
}

/// y[row] = the fold of that row, divided by `divisor`.
template <class Fold, int Chains, class Term>
HWY_INLINE void fold_rows(int64_t rows, int64_t columns, const Term& term, float* y,
                          float divisor = 1) {
  constexpr int64_t kPart = kTermsPerPartialSum * Chains * kLanes;
  const int64_t whole = columns / kLanes * kLanes;
  const Partial rest(columns - whole);
  Vec totals[kLanes];
  WRENLITE_UNROLL for (Vec& total : totals) total = zero();
  for (int64_t first = 0; first < rows; first += kLanes) {
    const int64_t count = least(kLanes, rows - first);
    for (int64_t row = first; row < first + count; ++row) {
      const auto at = [&](int64_t i) WRENLITE_INLINE_LAMBDA { return term(row, i, Whole()); };
      Vec total = Fold::identity();
      for (int64_t i = 0; i < whole; i += kPart) {
        total =
            Fold::combine(total, fold_range<Fold, Chains>(i, least(i + kPart, whole), kLanes, at));
      }
      if (whole < columns)
        total = Fold::combine(total, rest.keep(term(row, whole, rest), Fold::identity()));
      totals[row - first] = total;
    }
    store_folded_lanes<Fold>(totals, count, divisor, y + first);
  }
}

/// y[column] = the fold of that column, divided by `divisor`.
template <class Fold, int Chains, class Term>
HWY_INLINE void fold_columns(int64_t rows, int64_t columns, const Term& term, float* y,
                             float divisor = 1) {
  // Bands that fit the first-level cache, so that each cache line is fetched once.
  const int64_t band = greatest(8, least(kTermsPerPartialSum, 4096 / columns));
  for (int64_t first = 0; first < rows; first += band) {
    const int64_t end = least(first + band, rows);
    for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      const auto at = [&](int64_t row) WRENLITE_INLINE_LAMBDA { return term(row, c, lanes); };
      Vec total = fold_range<Fold, Chains>(first, end, 1, at);
      if (first > 0) total = Fold::combine(total, lanes.load(y + c));
      lanes.store(end == rows ? total / splat(divisor) : total, y + c);
    });
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

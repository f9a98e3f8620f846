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
  static HWY_INLINE float of_lanes(Vec v) { return sum_of_lanes(v); }
};

template <bool IsMax>
struct Extreme {
  static HWY_INLINE Vec identity() { return splat(IsMax ? -kInfinity : kInfinity); }
  static HWY_INLINE Vec combine(Vec a, Vec b) { return IsMax ? maximum(a, b) : minimum(a, b); }
  static HWY_INLINE float of_lanes(Vec v) {
    if (!hn::AllFalse(kTag, hn::IsNaN(v))) return __builtin_nanf("");
    return hn::GetLane(IsMax ? hn::MaxOfLanes(kTag, v) : hn::MinOfLanes(kTag, v));
  }
};

/// The term that is just an element.
HWY_INLINE auto elements_of(Source x) {
  return [x](int64_t row, int64_t column, auto lanes)
             WRENLITE_INLINE_LAMBDA { return lanes.load(x.data + row * x.pitch + column); };
}

/// The fold of term(i) for i from `begin` up to `end` in steps of `step`, which the chains share
/// evenly.
template <class Fold, int Chains, class Term>
HWY_INLINE Vec fold_chains(int64_t begin, int64_t end, int64_t step, const Term& term) {
  Vec chains[Chains];
  WRENLITE_UNROLL for (Vec& chain : chains) chain = Fold::identity();
  for (int64_t i = begin; i < end; i += Chains * step) {
    WRENLITE_UNROLL for (int c = 0; c < Chains; ++c) chains[c] =
        Fold::combine(chains[c], term(i + c * step));
  }
  WRENLITE_UNROLL for (int c = Chains - 1; c > 0; --c) chains[(c - 1) / 2] =
      Fold::combine(chains[(c - 1) / 2], chains[c]);
  return chains[0];
}

/// y[row] = the fold of that row, divided by `divisor`.
template <class Fold, int Chains, class Term>
HWY_INLINE void fold_rows(int64_t rows, int64_t columns, const Term& term, float* y,
                          float divisor = 1) {
  constexpr int64_t kPart = kTermsPerPartialSum * Chains * kLanes;
  const int64_t in_chains = columns / (Chains * kLanes) * (Chains * kLanes);
  for (int64_t row = 0; row < rows; ++row) {
    const auto at = [&](int64_t i) WRENLITE_INLINE_LAMBDA { return term(row, i, Whole()); };
    Vec total = Fold::identity();
    for (int64_t i = 0; i < in_chains; i += kPart) {
      const Vec part = fold_chains<Fold, Chains>(i, least(i + kPart, in_chains), kLanes, at);
      total = Fold::combine(total, part);
    }
    for_each_vector(columns - in_chains, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      total = Fold::combine(total, lanes.keep(term(row, in_chains + i, lanes), Fold::identity()));
    });
    y[row] = Fold::of_lanes(total) / divisor;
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
      const int64_t in_chains = end - (end - first) % Chains;
      Vec total = fold_chains<Fold, Chains>(first, in_chains, 1, at);
      for (int64_t row = in_chains; row < end; ++row) total = Fold::combine(total, at(row));
      if (first > 0) total = Fold::combine(total, lanes.load(y + c));
      lanes.store(end == rows ? total / splat(divisor) : total, y + c);
    });
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

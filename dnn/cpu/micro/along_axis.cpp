#include "dnn/cpu/micro/loops.h"
#include "dnn/cpu/micro/math.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

// Long sums are made from partial sums of this many terms, so that rounding errors grow slowly.
constexpr int64_t kTermsPerPartialSum = 256;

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

/// Combines term(index, lanes) over the vectors of a row. Lanes past the end must give the
/// identity.
template <class Fold, class Term>
HWY_INLINE float fold_row(int64_t columns, const Term& term) {
  constexpr int kChains = 4;
  constexpr int64_t kStep = kChains * kLanes;
  Vec total = Fold::identity();
  int64_t i = 0;
  while (i + kStep <= columns) {
    Vec chains[kChains];
    WRENLITE_UNROLL for (Vec& chain : chains) chain = Fold::identity();
    for (int64_t n = 0; n < kTermsPerPartialSum && i + kStep <= columns; ++n, i += kStep) {
      WRENLITE_UNROLL for (int c = 0; c < kChains; ++c) chains[c] =
          Fold::combine(chains[c], term(i + c * kLanes, Whole()));
    }
    total = Fold::combine(total, Fold::combine(Fold::combine(chains[0], chains[1]),
                                               Fold::combine(chains[2], chains[3])));
  }
  for_each_vector(columns - i, [&](int64_t j, auto lanes) WRENLITE_INLINE_LAMBDA {
    total = Fold::combine(total, term(i + j, lanes));
  });
  return Fold::of_lanes(total);
}

template <class Fold>
HWY_INLINE float fold_elements(const float* x, int64_t columns) {
  return fold_row<Fold>(columns, [=](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
    return lanes.keep(lanes.load(x + i), Fold::identity());
  });
}

template <class Fold>
void fold_columns(Source x, float* y, int64_t rows, int64_t columns, float divisor) {
  // Bands that fit the first-level cache, so that each cache line is fetched once.
  const int64_t band = greatest(8, least(kTermsPerPartialSum, 4096 / columns));
  for (int64_t first = 0; first < rows; first += band) {
    const int64_t end = least(first + band, rows);
    for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      const auto element = [&](int64_t row) WRENLITE_INLINE_LAMBDA {
        return lanes.load(x.data + row * x.pitch + c);
      };
      Vec even = Fold::identity();
      Vec odd = Fold::identity();
      int64_t row = first;
      for (; row + 2 <= end; row += 2) {
        even = Fold::combine(even, element(row));
        odd = Fold::combine(odd, element(row + 1));
      }
      Vec total = Fold::combine(row < end ? Fold::combine(even, element(row)) : even, odd);
      if (first > 0) total = Fold::combine(total, lanes.load(y + c));
      lanes.store(end == rows ? total / splat(divisor) : total, y + c);
    });
  }
}

template <class Visit>
void visit_fold(Reduction reduction, const Visit& visit) {
  if (reduction == Reduction::max) return visit(Extreme<true>());
  if (reduction == Reduction::min) return visit(Extreme<false>());
  visit(Sum());
}

float divisor_of(Reduction reduction, int64_t length) {
  return reduction == Reduction::mean ? static_cast<float>(length) : 1;
}

}  // namespace

void reduce_rows(Reduction reduction, Source x, float* y, int64_t rows, int64_t columns) {
  visit_fold(reduction, [&]<class Fold>(Fold) {
    for (int64_t row = 0; row < rows; ++row) {
      y[row] =
          fold_elements<Fold>(x.data + row * x.pitch, columns) / divisor_of(reduction, columns);
    }
  });
}

void reduce_columns(Reduction reduction, Source x, float* y, int64_t rows, int64_t columns) {
  visit_fold(reduction, [&]<class Fold>(Fold) {
    fold_columns<Fold>(x, y, rows, columns, divisor_of(reduction, rows));
  });
}

void exponentiate_rows(Source x, float scale, Source mask, Target y, int64_t rows, int64_t columns,
                       float* sums, float* maxima) {
  // One step at a time for all rows, so that each row's sum across lanes overlaps the next row.
  for (int64_t row = 0; row < rows; ++row) {
    Vec largest = splat(-kInfinity);
    for_each_vector(columns, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      Vec score = lanes.load(x.data + row * x.pitch + i) * splat(scale);
      if (mask.data != nullptr) score += lanes.load(mask.data + row * mask.pitch + i);
      lanes.store(score, y.data + row * y.pitch + i);
      // A NaN that is dropped here comes back through its exponential.
      largest = hn::Max(largest, lanes.keep(score, largest));
    });
    maxima[row] = hn::GetLane(hn::MaxOfLanes(kTag, largest));
  }
  for (int64_t row = 0; row < rows; ++row) {
    float* scores = y.data + row * y.pitch;
    const Vec largest = splat(maxima[row]);
    sums[row] = fold_row<Sum>(columns, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      const Vec power = quick_exp(lanes.load(scores + i) - largest);
      lanes.store(power, scores + i);
      return lanes.keep(power, zero());
    });
  }
}

void softmax_columns(Source x, Target y, int64_t rows, int64_t columns) {
  for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    Vec largest = splat(-kInfinity);
    for (int64_t row = 0; row < rows; ++row)
      largest = hn::Max(largest, lanes.load(x.data + row * x.pitch + c));
    Vec sum = zero();
    for (int64_t row = 0; row < rows; ++row) {
      const Vec power = quick_exp(lanes.load(x.data + row * x.pitch + c) - largest);
      lanes.store(power, y.data + row * y.pitch + c);
      sum += power;
    }
    const Vec factor = splat(1) / sum;
    for (int64_t row = 0; row < rows; ++row) {
      float* to = y.data + row * y.pitch + c;
      lanes.store(lanes.load(to) * factor, to);
    }
  });
}

void normalize(const NormalizeProblem& problem, const float* x, const float* scale,
               const float* bias, float* y) {
  const int64_t length = problem.length;
  const auto count = static_cast<float>(length);
  // One step at a time for a few rows, so that each row's sum across lanes overlaps the next row.
  constexpr int64_t kGroup = 8;
  for (int64_t first = 0; first < problem.rows;
       first += kGroup, x += kGroup * length, y += kGroup * length) {
    const int64_t rows = least(kGroup, problem.rows - first);
    float means[kGroup] = {};
    float factors[kGroup];
    for (int64_t row = 0; problem.centre && row < rows; ++row)
      means[row] = fold_elements<Sum>(x + row * length, length) / count;
    for (int64_t row = 0; row < rows; ++row) {
      const float squares =
          fold_row<Sum>(length, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
            const Vec centred =
                lanes.keep(lanes.load(x + row * length + i) - splat(means[row]), zero());
            return centred * centred;
          });
      factors[row] = 1 / __builtin_sqrtf(squares / count + problem.epsilon);
    }
    for_each_vector(length, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      const Vec weight = scale != nullptr ? lanes.load(scale + i) : splat(1);
      const Vec shift = bias != nullptr ? lanes.load(bias + i) : zero();
      for (int64_t row = 0; row < rows; ++row) {
        const Vec normal =
            (lanes.load(x + row * length + i) - splat(means[row])) * splat(factors[row]);
        lanes.store(hn::MulAdd(normal, weight, shift), y + row * length + i);
      }
    });
  }
}

void blend_rows(Source x, const int64_t* indices, const float* weights, int64_t taps, float* y,
                int64_t columns) {
  for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    Vec sum = zero();
    for (int64_t t = 0; t < taps; ++t)
      sum = hn::MulAdd(splat(weights[t]), lanes.load(x.data + indices[t] * x.pitch + c), sum);
    lanes.store(sum, y + c);
  });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

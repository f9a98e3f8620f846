#include "dnn/cpu/micro/axes/fold.h"
#include "dnn/cpu/micro/axes/loops.h"
#include "dnn/cpu/micro/math.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

/// A NaN that it drops comes back through its exponential.
struct QuickMax : Extreme<true> {
  static HWY_INLINE Vec combine(Vec a, Vec b) { return hn::Max(a, b); }
  static HWY_INLINE float of_lanes(Vec v) { return hn::GetLane(hn::MaxOfLanes(kTag, v)); }
};

/// Stores the powers of each row, unless `y` is null, and gives their sums.
HWY_NOINLINE void sum_powers_of_rows(Source x, const float* maxima, Target y, int64_t rows,
                                     int64_t columns, float* sums) {
  const auto power = [=](int64_t row, int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Vec result = quick_exp(lanes.load(x.data + row * x.pitch + i) - splat(maxima[row]));
    if (y.data != nullptr) lanes.store(result, y.data + row * y.pitch + i);
    return result;
  };
  fold_rows<Sum, 1>(rows, columns, power, sums);
}

/// Replaces sums with their logarithms or their reciprocals.
HWY_INLINE void prepare_sums(float* sums, int64_t count, bool logarithm) {
  unary({logarithm ? UnaryFunction::log : UnaryFunction::reciprocal}, {sums}, {sums}, 1, count);
}

}  // namespace

void softmax_rows(Source x, Target y, int64_t rows, int64_t columns, bool logarithm) {
  // Groups of rows that fit the first-level cache.
  constexpr int64_t kMostRows = 32;
  const int64_t step = greatest(1, least(kMostRows, 4096 / columns));
  for (; rows > 0; rows -= step, x.data += step * x.pitch, y.data += step * y.pitch) {
    const int64_t count = least(step, rows);
    HWY_ALIGN float maxima[kMostRows];
    HWY_ALIGN float sums[kMostRows];
    fold_rows<QuickMax, 2>(count, columns, elements_of(x), maxima);
    sum_powers_of_rows(x, maxima, logarithm ? Target{} : y, count, columns, sums);
    prepare_sums(sums, count, logarithm);
    for (int64_t row = 0; row < count; ++row) {
      const float* from = x.data + row * x.pitch;
      float* to = y.data + row * y.pitch;
      const Vec largest = splat(maxima[row]);
      const Vec sum = splat(sums[row]);
      for_each_vector(columns, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
        lanes.store(logarithm ? lanes.load(from + i) - largest - sum : lanes.load(to + i) * sum,
                    to + i);
      });
    }
  }
}

void softmax_columns(Source x, Target y, int64_t rows, int64_t columns, bool logarithm) {
  HWY_ALIGN float maxima[kStripColumns];
  HWY_ALIGN float sums[kStripColumns];
  reduce_columns(Reduction::max, x, maxima, rows, columns);
  const auto shifted = [&, x](int64_t row, int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    return lanes.load(x.data + row * x.pitch + c) - lanes.load(maxima + c);
  };
  const auto power = [=](int64_t row, int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Vec result = quick_exp(shifted(row, c, lanes));
    if (!logarithm) lanes.store(result, y.data + row * y.pitch + c);
    return result;
  };
  fold_columns<Sum, 1>(rows, columns, power, sums);
  prepare_sums(sums, columns, logarithm);
  for (int64_t row = 0; row < rows; ++row) {
    for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      float* to = y.data + row * y.pitch + c;
      const Vec sum = lanes.load(sums + c);
      lanes.store(logarithm ? shifted(row, c, lanes) - sum : lanes.load(to) * sum, to);
    });
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

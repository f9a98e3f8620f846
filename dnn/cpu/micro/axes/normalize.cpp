// A variance is summed from the differences to the mean, in a second pass over cached data. The
// mean square less the squared mean would cancel.

#include "dnn/cpu/micro/axes/fold.h"
#include "dnn/cpu/micro/axes/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

HWY_NOINLINE void sum_squared_differences(Source x, int64_t rows, int64_t columns,
                                          const float* means, float* squares) {
  const auto square = [=](int64_t row, int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Vec difference = lanes.load(x.data + row * x.pitch + i) - splat(means[row]);
    return difference * difference;
  };
  fold_rows<Sum, 4>(rows, columns, square, squares);
}

}  // namespace

void row_moments(Source x, int64_t rows, int64_t columns, float* means, float* squares) {
  reduce_rows(Reduction::mean, x, means, rows, columns);
  sum_squared_differences(x, rows, columns, means, squares);
}

void column_moments(Source x, int64_t rows, int64_t columns, float* means, float* squares) {
  reduce_columns(Reduction::mean, x, means, rows, columns);
  const auto square = [=](int64_t row, int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Vec difference = lanes.load(x.data + row * x.pitch + c) - lanes.load(means + c);
    return difference * difference;
  };
  fold_columns<Sum, 1>(rows, columns, square, squares);
}

void normalize(const NormalizeProblem& problem, const float* x, const float* scale,
               const float* bias, float* y) {
  const int64_t length = problem.length;
  // A few rows at a time, which share the work across lanes and the loads of the scale and bias.
  constexpr int64_t kMostRows = 64;
  const int64_t step = length <= 64 ? kMostRows : length <= 384 ? 16 : 8;
  float means[kMostRows] = {};
  float factors[kMostRows];
  for (int64_t first = 0; first < problem.rows;
       first += step, x += step * length, y += step * length) {
    const int64_t rows = least(step, problem.rows - first);
    if (problem.centre) reduce_rows(Reduction::mean, {x, length}, means, rows, length);
    sum_squared_differences({x, length}, rows, length, means, factors);
    for_each_vector(rows, [&](int64_t row, auto lanes) WRENLITE_INLINE_LAMBDA {
      const Vec variance = lanes.load(factors + row) / splat(static_cast<float>(length));
      lanes.store(splat(1) / hn::Sqrt(variance + splat(problem.epsilon)), factors + row);
    });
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

void standardize(Source x, const Standardization& terms, Source addend,
                 const Activation& activation, Target y, int64_t rows, int64_t columns) {
  const SplitActivation split(activation);
  const Vec low = splat(split.low);
  const Vec high = splat(split.high);
  const auto apply = [=](int64_t row, int64_t c, auto lanes, Vec mean, Vec factor,
                         Vec shift) WRENLITE_INLINE_LAMBDA {
    Vec result = hn::MulAdd(lanes.load(x.data + row * x.pitch + c) - mean, factor, shift);
    if (addend.data != nullptr) result += lanes.load(addend.data + row * addend.pitch + c);
    lanes.store(clamp(result, low, high), y.data + row * y.pitch + c);
  };
  // A copy, which the stores cannot alias.
  const Standardization own = terms;
  for (int64_t row = 0; row < rows; ++row) {
    if (own.is_per_row) {
      const Vec mean = splat(own.means[row]);
      const Vec factor = splat(own.factors[row]);
      const Vec shift = splat(own.shifts[row]);
      for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
        apply(row, c, lanes, mean, factor, shift);
      });
    } else {
      for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
        apply(row, c, lanes, lanes.load(own.means + c), lanes.load(own.factors + c),
              lanes.load(own.shifts + c));
      });
    }
  }
  split.finish(y, rows, columns);
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

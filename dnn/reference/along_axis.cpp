#include "dnn/core/axis_users.h"
#include "dnn/core/budget.h"
#include "dnn/core/cumsum.h"
#include "dnn/core/selection.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"
#include "dnn/reference/lines.h"

namespace wrenlite::dnn {
namespace {

template <class T>
T reduce_line(Reduction reduction, const T* x, int64_t length, int64_t step) {
  using Sum = formula::Accumulator<T>;
  using Value = Arithmetic<T>;
  if (reduction == Reduction::min || reduction == Reduction::max) {
    const bool largest = reduction == Reduction::max;
    Value best = largest ? formula::kLowest<Value> : formula::kHighest<Value>;
    for (int64_t i = 0; i < length; ++i) {
      const Value value = x[i * step];
      best = largest ? formula::maximum(best, value) : formula::minimum(best, value);
    }
    return T(best);
  }
  Sum total = reduction == Reduction::product ? 1 : 0;
  for (int64_t i = 0; i < length; ++i) {
    total = reduction == Reduction::product ? total * Sum(x[i * step]) : total + Sum(x[i * step]);
  }
  if (reduction != Reduction::mean) return formula::convert<T>(total);
  if constexpr (std::is_integral_v<T>) {
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    return formula::binary_integer<Wide>(BinaryFunction::div, total, length);
  } else {
    return formula::convert<T>(total / length);
  }
}

template <class T>
void reduce_loop(const ReduceProblem& p, const Frame& frame) {
  const auto [outer, length, inner] = p.split;
  for (int64_t o = 0; o < outer; ++o) {
    for (int64_t c = 0; c < inner; ++c) {
      frame.out<T>(0)[o * inner + c] =
          reduce_line(p.reduction, frame.in<T>(0) + o * length * inner + c, length, inner);
    }
  }
}

void softmax_line(const float* x, float* y, int64_t length, int64_t step, bool logarithm) {
  const double largest = reduce_line(Reduction::max, x, length, step);
  double sum = 0;
  for (int64_t i = 0; i < length; ++i) sum += std::exp(x[i * step] - largest);
  for (int64_t i = 0; i < length; ++i) {
    const double shifted = x[i * step] - largest;
    y[i * step] = logarithm ? shifted - std::log(sum) : std::exp(shifted) / sum;
  }
}

void normalize_group(const GroupNormProblem& p, const Frame& frame, int64_t image, int64_t group) {
  const int64_t per_group = p.channels / p.groups;
  const auto for_each_element = [&](const auto& visit) {
    for (int64_t c = group * per_group; c < (group + 1) * per_group; ++c) {
      for (int64_t i = 0; i < p.pixels; ++i) {
        visit(c, image * p.channels * p.pixels +
                     (p.is_channels_last ? i * p.channels + c : c * p.pixels + i));
      }
    }
  };
  const float* x = frame.in<float>(0);
  const float* residual = frame.in<float>(3);
  const auto count = static_cast<double>(per_group * p.pixels);
  double mean = 0;
  for_each_element([&](int64_t, int64_t at) { mean += x[at]; });
  mean /= count;
  double squares = 0;
  for_each_element([&](int64_t, int64_t at) { squares += (x[at] - mean) * (x[at] - mean); });
  const double deviation = std::sqrt(squares / count + p.epsilon);
  for_each_element([&](int64_t c, int64_t at) {
    const double sum = (x[at] - mean) / deviation * frame.in<float>(1)[c] + frame.in<float>(2)[c] +
                       (residual != nullptr ? residual[at] : 0);
    frame.out<float>(0)[at] = formula::activate(p.activation, sum);
  });
}

/// Sums in T, not in double precision, so that every table on the CPU gives the same bits.
template <class T>
void running_sums(const CumSumProblem& p, const Frame& frame) {
  const auto [outer, length, inner] = p.split;
  for (int64_t line = 0; line < outer * inner; ++line) {
    checkpoint();
    const int64_t first = line_start(line, length, inner);
    T sum = p.multiplies ? 1 : 0;
    for (int64_t i = 0; i < length; ++i) {
      const int64_t at = first + (p.reverse ? length - 1 - i : i) * inner;
      // Starting from the first element, not from 0, keeps the sign of -0.
      const T x = frame.in<T>(0)[at];
      const T next = i == 0 ? x : p.multiplies ? sum * x : sum + x;
      frame.out<T>(0)[at] = p.exclusive ? sum : next;
      sum = next;
    }
  }
}

}  // namespace

Kernel ReferenceKernels::reduce(const ReduceProblem& problem) const {
  const auto run = visit_selected_dtype(problem.dtype, []<class T>() { return &reduce_loop<T>; });
  return {[run, problem](const Frame& frame) { run(problem, frame); }};
}

Kernel ReferenceKernels::softmax(const SoftmaxProblem& problem) const {
  return {[problem](const Frame& frame) {
    const auto [outer, length, inner] = problem.split;
    for (int64_t line = 0; line < outer * inner; ++line) {
      const int64_t first = line / inner * length * inner + line % inner;
      softmax_line(frame.in<float>(0) + first, frame.out<float>(0) + first, length, inner,
                   problem.logarithm);
    }
  }};
}

Kernel ReferenceKernels::normalize(const NormalizeProblem& problem) const {
  return {[p = problem](const Frame& frame) {
    const float* scale = frame.in<float>(1);
    const float* bias = frame.in<float>(2);
    for (int64_t row = 0; row < p.rows; ++row) {
      const float* x = frame.in<float>(0) + row * p.length;
      double mean = 0;
      for (int64_t i = 0; p.centre && i < p.length; ++i) mean += x[i];
      mean /= p.length;
      double squares = 0;
      for (int64_t i = 0; i < p.length; ++i) squares += (x[i] - mean) * (x[i] - mean);
      const double deviation = std::sqrt(squares / p.length + p.epsilon);
      for (int64_t i = 0; i < p.length; ++i) {
        frame.out<float>(0)[row * p.length + i] =
            (x[i] - mean) / deviation * (scale != nullptr ? scale[i] : 1) +
            (bias != nullptr ? bias[i] : 0);
      }
    }
  }};
}

Kernel ReferenceKernels::group_norm(const GroupNormProblem& problem) const {
  require_group_norm_user();
  return {[p = problem](const Frame& frame) {
    for (int64_t i = 0; i < p.batch * p.groups; ++i) {
      checkpoint();
      normalize_group(p, frame, i / p.groups, i % p.groups);
    }
  }};
}

Kernel ReferenceKernels::resample(const ResampleProblem& problem) const {
  return {[p = problem](const Frame& frame) {
    const auto [outer, length, inner] = p.split;
    float* y = frame.out<float>(0);
    for (int64_t row = 0; row < outer * p.outputs; ++row) {
      checkpoint();
      const float* x = frame.in<float>(0) + row / p.outputs * length * inner;
      const int64_t* indices = frame.in<int64_t>(1) + row % p.outputs * p.taps;
      const float* weights = frame.in<float>(2) + row % p.outputs * p.taps;
      for (int64_t c = 0; c < inner; ++c) {
        double sum = 0;
        for (int64_t t = 0; t < p.taps; ++t) sum += double{weights[t]} * x[indices[t] * inner + c];
        *y++ = sum;
      }
    }
  }};
}

Kernel ReferenceKernels::cumsum(const CumSumProblem& problem) const {
  require_scan_user();
  auto run = element_bytes(problem.dtype) == 4 ? &running_sums<uint32_t> : &running_sums<uint64_t>;
  if (problem.dtype == DType::f32) run = &running_sums<float>;
  if (problem.dtype == DType::f64) run = &running_sums<double>;
  return {[run, problem](const Frame& frame) { run(problem, frame); }};
}

}  // namespace wrenlite::dnn

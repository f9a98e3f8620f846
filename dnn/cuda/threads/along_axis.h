#pragma once

#include "dnn/core/along_axis.h"
#include "dnn/cuda/threads/elements.h"
#include "dnn/cuda/threads/walk.h"

namespace wrenlite::dnn::cuda {

struct Add {
  template <class T>
  WRENLITE_HOST_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

/// A team per part of a line. As on the CPU, floats are summed in double and integers wrap around.
struct Reduce {
  Lines lines;
  Reduction reduction;
  /// Above 1 for the last pass of a mean.
  int64_t divisor;
  Target y;
  Source x;

  template <class Team>
  WRENLITE_HOST_DEVICE void operator()(const Team& team, uint32_t index) const {
    if (is_float(x.dtype)) {
      const auto total = fold<double>(team, lines[index]);
      if (team.leads()) y.store(index, total / divisor);
    } else {
      const auto total = fold<int64_t>(team, lines[index]);
      if (team.leads()) y.store(index, total / divisor);
    }
  }

  template <class T, class Team>
  WRENLITE_HOST_DEVICE T fold(const Team& team, const Lines::Part& part) const {
    using Sum = formula::Accumulator<T>;
    const T identity = reduction == Reduction::min       ? formula::kHighest<T>
                       : reduction == Reduction::max     ? formula::kLowest<T>
                       : reduction == Reduction::product ? 1
                                                         : 0;
    const auto element = [&](uint32_t i) { return x.load<T>(lines.offset(part, part.begin + i)); };
    return team.reduce(part.size, identity, element, [&](T a, T b) -> T {
      if (reduction == Reduction::min) return formula::minimum(a, b);
      if (reduction == Reduction::max) return formula::maximum(a, b);
      return reduction == Reduction::product ? Sum(a) * Sum(b) : Sum(a) + Sum(b);
    });
  }
};

struct Larger {
  WRENLITE_HOST_DEVICE float operator()(float a, float b) const { return formula::maximum(a, b); }
};

/// A team per line.
struct Softmax {
  Lines lines;
  bool logarithm = false;
  float* y = nullptr;
  const float* x = nullptr;

  template <class Team>
  WRENLITE_HOST_DEVICE void operator()(const Team& team, uint32_t index) const {
    const Lines::Part line = lines[index];
    const auto score = [&](uint32_t i) { return x[lines.offset(line, i)]; };
    const float largest = team.reduce(line.size, float{formula::kLowest<float>}, score, Larger());
    const auto power = [&](uint32_t i) { return std::exp(score(i) - largest); };
    const float sum = team.reduce(line.size, 0.0F, power, Add());
    team.for_each(line.size, [&](uint32_t i) {
      y[lines.offset(line, i)] = logarithm ? score(i) - largest - std::log(sum) : power(i) / sum;
    });
  }
};

/// A team per row.
struct Normalize {
  NormalizeProblem problem;
  float* y;
  const float* x;
  const float* scale;
  const float* bias;

  template <class Team>
  WRENLITE_HOST_DEVICE void operator()(const Team& team, uint32_t index) const {
    const uint32_t length = problem.length;
    const uint32_t first = index * length;
    const auto element = [&](uint32_t i) { return x[first + i]; };
    const float mean = problem.centre ? team.reduce(length, 0.0F, element, Add()) / length : 0;
    const auto square = [&](uint32_t i) { return (element(i) - mean) * (element(i) - mean); };
    const float factor =
        1 / std::sqrt(team.reduce(length, 0.0F, square, Add()) / length + problem.epsilon);
    team.for_each(length, [&](uint32_t i) {
      y[first + i] = (element(i) - mean) * factor * (scale != nullptr ? scale[i] : 1) +
                     (bias != nullptr ? bias[i] : 0);
    });
  }
};

/// A thread per element of the result.
struct Resample {
  /// The result's lines, in parts of one element.
  Lines results;
  uint32_t length;
  uint32_t taps;
  float* y;
  const float* x;
  const int64_t* indices;
  const float* weights;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Lines::Part at = results[thread];
    float sum = 0;
    for (uint32_t tap = at.number * taps, end = tap + taps; tap < end; ++tap) {
      sum += weights[tap] * x[results.offset(at, indices[tap], length)];
    }
    y[thread] = sum;
  }
};

/// A thread per part of a line, in two passes: the first, without y, only writes each part's total.
/// In reverse, parts are counted from the line's end.
struct CumSum {
  Lines lines;
  bool exclusive;
  bool reverse;
  /// One Accumulator per part.
  void* totals;
  Target y;
  Source x;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    if (is_float(x.dtype)) {
      scan(thread, static_cast<double*>(totals));
    } else {
      scan(thread, static_cast<uint64_t*>(totals));
    }
  }

  template <class T>
  WRENLITE_HOST_DEVICE void scan(uint32_t thread, T* part_totals) const {
    const Lines::Part part = lines[thread];
    const bool is_last_pass = y.data != nullptr;
    T sum = 0;
    for (uint32_t i = 0; is_last_pass && i < part.number; ++i) {
      sum += part_totals[lines.offset(part, i, lines.parts())];
    }
    for (uint32_t i = part.begin; i < part.begin + part.size; ++i) {
      const uint32_t place = lines.offset(part, reverse ? lines.length() - 1 - i : i);
      const T next = sum + x.load<T>(place);
      if (is_last_pass) y.store(place, exclusive ? sum : next);
      sum = next;
    }
    if (!is_last_pass) part_totals[thread] = sum;
  }
};

}  // namespace wrenlite::dnn::cuda

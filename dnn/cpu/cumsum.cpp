#include <algorithm>
#include <functional>

#include "dnn/core/arithmetic.h"
#include "dnn/core/axis_users.h"
#include "dnn/core/cumsum.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn::cpu {
namespace {

template <class T, class Combine>
void combine_rows(const T* a, const T* b, T* __restrict sum, int64_t count, Combine combine) {
  // A loop of fixed length is vectorised.
  constexpr int64_t kBlock = 8;
  int64_t done = 0;
  for (; done + kBlock <= count; done += kBlock) {
    for (int64_t i = 0; i < kBlock; ++i) sum[done + i] = combine(a[done + i], b[done + i]);
  }
  for (; done < count; ++done) sum[done] = combine(a[done], b[done]);
}

template <class T, class Combine>
void scan_slab(const CumSumProblem& problem, const T* x, T* y, Combine combine) {
  const int64_t inner = problem.split.inner;
  const int64_t step = problem.reverse ? -inner : inner;
  int64_t length = problem.split.length;
  if (problem.reverse) {
    x += (length - 1) * inner;
    y += (length - 1) * inner;
  }
  if (problem.exclusive) {
    std::fill_n(y, inner, T(problem.multiplies ? 1 : 0));
    if (--length == 0) return;
    y += step;
  }
  std::copy_n(x, inner, y);
  if (inner == 1) {
    T sum = *x;
#pragma GCC unroll 4
    for (int64_t i = 1; i < length; ++i) y[i * step] = sum = combine(sum, x[i * step]);
    return;
  }
  for (int64_t i = 1; i < length; ++i)
    combine_rows(y + (i - 1) * step, x + i * step, y + i * step, inner, combine);
}

template <class T>
Kernel make_kernel(const CumSumProblem& problem) {
  const auto run = [problem](const Frame& frame) {
    constexpr int64_t kElementsPerTask = 1 << 15;
    const int64_t size = problem.split.length * problem.split.inner;
    const int64_t grain = ceil_div(kElementsPerTask, size);
    frame.pool->parallel_ranges(problem.split.outer, grain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const T* x = frame.in<T>(0) + i * size;
        T* y = frame.out<T>(0) + i * size;
        if (problem.multiplies) {
          scan_slab(problem, x, y, std::multiplies<T>());
        } else {
          scan_slab(problem, x, y, std::plus<T>());
        }
      }
    });
  };
  return {run, "cumsum"};
}

}  // namespace

Kernel TunedKernels::cumsum(const CumSumProblem& problem) const {
  require_scan_user();
  if (problem.dtype == DType::f32) return make_kernel<float>(problem);
  if (problem.dtype == DType::f64) return make_kernel<double>(problem);
  // Unsigned results wrap around, and have the same bits as signed ones.
  if (element_bytes(problem.dtype) == 4) return make_kernel<uint32_t>(problem);
  return make_kernel<uint64_t>(problem);
}

}  // namespace wrenlite::dnn::cpu

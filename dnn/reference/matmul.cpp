#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {
namespace {

template <class T>
void multiply(const MatMulProblem& p, const StridedLoop& batches, const Frame& frame) {
  using Sum = formula::Accumulator<T>;
  const T* bias = frame.in<T>(2);
  const T* residual = frame.in<T>(3);
  const int64_t b_step = row_stride(p.b);
  batches.for_each(0, 0, batches.count(0), [&](const StridedLoop::Offsets& at) {
    for (int64_t i = 0; i < p.m(); ++i) {
      checkpoint();
      for (int64_t j = 0; j < p.n(); ++j) {
        const T* a = frame.in<T>(0) + at[1] + i * row_stride(p.a);
        const T* b = frame.in<T>(1) + at[2] + j * p.b.strides.back();
        Sum sum = 0;
        for (int64_t k = 0, depth = p.k(); k < depth; ++k) sum += Sum(a[k]) * Sum(b[k * b_step]);
        if constexpr (std::is_same_v<T, float>) {
          if (bias != nullptr) sum += bias[j];
          if (residual != nullptr) sum += residual[at[3] + i * row_stride(p.residual) + j];
          sum = formula::activate(p.activation, sum);
        }
        frame.out<T>(0)[at[0] + i * row_stride(p.y) + j] = formula::convert<T>(sum);
      }
    }
  });
}

}  // namespace

Kernel ReferenceKernels::matmul(const MatMulProblem& problem, int) const {
  const auto run = visit_selected_dtype(problem.y.dtype, []<class T>() { return &multiply<T>; });
  const StridedLoop batches{batch_layout(problem.y), batch_layout(problem.a),
                            batch_layout(problem.b), batch_layout(problem.residual)};
  return {[=](const Frame& frame) { run(problem, batches, frame); }};
}

}  // namespace wrenlite::dnn

#include "dnn/core/indexing.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {
namespace {

using Offsets = StridedLoop::Offsets;

/// The type that formula::binary_float or binary_integer is given for T.
template <class T>
using Operand = std::conditional_t<!std::is_integral_v<T>, Arithmetic<T>,
                                   std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

template <class Y, class T, class Function>
void map_pairs(const StridedLoop& loop, const Frame& frame, const Function& function) {
  const StridedLoop::Axis& run = loop.axis(0);
  loop.for_each_run([&](const Offsets& at) {
    Y* y = frame.out<Y>(0) + at[0];
    const T* a = frame.in<T>(0) + at[1];
    const T* b = frame.in<T>(1) + at[2];
    for (int64_t i = 0; i < run.extent; ++i) {
      y[i * run.strides[0]] = Y(function(a[i * run.strides[1]], b[i * run.strides[2]]));
    }
  });
}

template <class T>
void binary_loop(BinaryFunction function, const StridedLoop& loop, const Frame& frame) {
  using O = Operand<T>;
  if (is_comparison(function)) {
    map_pairs<bool, T>(loop, frame, [&](O a, O b) { return formula::compare(function, a, b); });
  } else if constexpr (std::is_integral_v<T>) {
    map_pairs<T, T>(loop, frame, [&](O a, O b) { return formula::binary_integer(function, a, b); });
  } else {
    map_pairs<T, T>(loop, frame, [&](O a, O b) { return formula::binary_float(function, a, b); });
  }
}

template <class T>
void unary_loop(const Activation& activation, const StridedLoop& loop, const Frame& frame) {
  const StridedLoop::Axis& run = loop.axis(0);
  loop.for_each_run([&](const Offsets& at) {
    for (int64_t i = 0; i < run.extent; ++i) {
      const T x = frame.in<T>(0)[at[1] + i * run.strides[1]];
      T& y = frame.out<T>(0)[at[0] + i * run.strides[0]];
      if constexpr (std::is_integral_v<T>) {
        y = formula::unary_integer(activation.function, x);
      } else {
        y = formula::convert<T>(formula::activate(activation, x));
      }
    }
  });
}

template <class T>
void select_elements(const StridedLoop& loop, const Frame& frame) {
  const int64_t count = loop.axis(0).extent;
  const Offsets step = loop.axis(0).strides;
  loop.for_each_run([&](const Offsets& at) {
    T* y = frame.out<T>(0) + at[0];
    const uint8_t* condition = frame.in<uint8_t>(0) + at[1];
    const T* if_true = frame.in<T>(1) + at[2];
    const T* if_false = frame.in<T>(2) + at[3];
    for (int64_t left = count; left > 0;
         --left, y += step[0], condition += step[1], if_true += step[2], if_false += step[3]) {
      *y = *(*condition != 0 ? if_true : if_false);
    }
  });
}

}  // namespace

Kernel ReferenceKernels::unary(const UnaryProblem& problem) const {
  const auto run = visit_selected_dtype(problem.x.dtype, []<class T>() { return &unary_loop<T>; });
  return {[run, activation = problem.activation, loop = StridedLoop{problem.y, problem.x}](
              const Frame& frame) { run(activation, loop, frame); }};
}

Kernel ReferenceKernels::binary(const BinaryProblem& problem) const {
  const auto run = visit_selected_dtype(problem.a.dtype, []<class T>() { return &binary_loop<T>; });
  return {[run, function = problem.function, loop = StridedLoop{problem.y, problem.a, problem.b}](
              const Frame& frame) { run(function, loop, frame); }};
}

Kernel ReferenceKernels::select(const SelectProblem& p) const {
  require_select_user();
  const auto run = visit_element_size(p.y.dtype, []<class T>() { return &select_elements<T>; });
  return {[run, loop = StridedLoop{p.y, p.condition, p.a, p.b}](const Frame& frame) {
    run(loop, frame);
  }};
}

}  // namespace wrenlite::dnn

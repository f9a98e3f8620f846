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

/// One run along the innermost axis, of the result and then the inputs.
struct Run {
  template <class T>
  T& at(size_t operand, int64_t index) const {
    return reinterpret_cast<T*>(first[operand])[index * axis.strides[operand]];
  }

  std::array<std::byte*, StridedLoop::kMaxOperands> first;
  StridedLoop::Axis axis;
  Activation activation;
  BinaryFunction function;
};

template <class T>
void binary_run(const Run run) {
  for (int64_t i = 0; i < run.axis.extent; ++i) {
    const auto a = static_cast<Operand<T>>(+run.at<T>(1, i));
    const auto b = static_cast<Operand<T>>(+run.at<T>(2, i));
    if (is_comparison(run.function)) {
      run.at<bool>(0, i) = formula::compare(run.function, a, b);
    } else if constexpr (std::is_integral_v<T>) {
      run.at<T>(0, i) = T(formula::combine_integers(run.function, std::is_signed_v<T>, a, b));
    } else {
      run.at<T>(0, i) = T(formula::binary_float(run.function, a, b));
    }
  }
}

template <class T>
void unary_run(const Run run) {
  for (int64_t i = 0; i < run.axis.extent; ++i) {
    if constexpr (std::is_integral_v<T>) {
      run.at<T>(0, i) = formula::unary_integer(run.activation.function, run.at<T>(1, i));
    } else {
      run.at<T>(0, i) = formula::convert<T>(formula::activate(run.activation, run.at<T>(1, i)));
    }
  }
}

template <class T>
void select_run(const Run run) {
  for (int64_t i = 0; i < run.axis.extent; ++i)
    run.at<T>(0, i) = run.at<uint8_t>(1, i) != 0 ? run.at<T>(2, i) : run.at<T>(3, i);
}

/// The operands are the result, and then the inputs.
Kernel over_runs(void (*compute)(Run), std::initializer_list<Layout> operands,
                 Activation activation = {}, BinaryFunction function = {}) {
  Offsets bytes{};
  for (size_t i = 0; const Layout& operand : operands) bytes[i++] = element_bytes(operand.dtype);
  return {[=, count = operands.size(), loop = StridedLoop(operands)](const Frame& frame) {
    loop.for_each_run([&](const Offsets& at) {
      Run run{{frame.out<std::byte>(0) + at[0] * bytes[0]}, loop.axis(0), activation, function};
      for (size_t i = 1; i < count; ++i)
        run.first[i] = const_cast<std::byte*>(frame.in<std::byte>(i - 1)) + at[i] * bytes[i];
      compute(run);
    });
  }};
}

}  // namespace

Kernel ReferenceKernels::unary(const UnaryProblem& p) const {
  const auto run = visit_selected_dtype(p.x.dtype, []<class T>() { return &unary_run<T>; });
  return over_runs(run, {p.y, p.x}, p.activation);
}

Kernel ReferenceKernels::binary(const BinaryProblem& p) const {
  const auto run = visit_selected_dtype(p.a.dtype, []<class T>() { return &binary_run<T>; });
  return over_runs(run, {p.y, p.a, p.b}, {}, p.function);
}

Kernel ReferenceKernels::select(const SelectProblem& p) const {
  require_select_user();
  const auto run = visit_element_size(p.y.dtype, []<class T>() { return &select_run<T>; });
  return over_runs(run, {p.y, p.condition, p.a, p.b});
}

}  // namespace wrenlite::dnn

#include <cstring>

#include "dnn/core/concat.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {
namespace {

using CopyRun = void (*)(const StridedLoop::Axis& run, const std::byte* source, std::byte* target);

/// Goes through memcpy, because callers' memory need not be aligned.
template <class To, class From>
void convert_run(const StridedLoop::Axis& run, const std::byte* source, std::byte* target) {
  // Any byte other than zero is true, though a C++ bool may hold only 0 or 1.
  using Stored = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;
  const int64_t target_step = run.strides[0] * int64_t{sizeof(To)};
  const int64_t source_step = run.strides[1] * int64_t{sizeof(From)};
  for (int64_t i = 0, count = run.extent; i < count; ++i) {
    Stored x;
    std::memcpy(&x, source + i * source_step, sizeof x);
    const To y = formula::convert<To>(static_cast<Arithmetic<From>>(x));
    std::memcpy(target + i * target_step, &y, sizeof y);
  }
}

template <class T>
void move_run(const StridedLoop::Axis& run, const std::byte* source, std::byte* target) {
  if (run.strides[0] == 1 && run.strides[1] == 1) {
    std::memmove(target, source, run.extent * sizeof(T));
  } else {
    convert_run<T, T>(run, source, target);
  }
}

/// Between integers, the sign of the result changes no bit.
template <class To, class From>
CopyRun converter() {
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To> && std::is_signed_v<To>) {
    return &convert_run<std::make_unsigned_t<To>, From>;
  } else {
    return &convert_run<To, From>;
  }
}

class Copier {
 public:
  Copier(const Layout& from, const Layout& to)
      : loop_{to, from},
        from_bytes_(element_bytes(from.dtype)),
        to_bytes_(element_bytes(to.dtype)) {
    if (from.dtype == to.dtype) {
      copy_run_ = visit_element_size(to.dtype, []<class T>() { return &move_run<T>; });
    } else {
      copy_run_ = visit_selected_dtype(to.dtype, [&]<class To>() {
        return visit_selected_dtype(from.dtype, []<class From>() { return converter<To, From>(); });
      });
    }
  }

  void operator()(const void* source, void* target) const {
    loop_.for_each_run([&](const StridedLoop::Offsets& at) {
      copy_run_(loop_.axis(0), static_cast<const std::byte*>(source) + at[1] * from_bytes_,
                static_cast<std::byte*>(target) + at[0] * to_bytes_);
    });
  }

 private:
  StridedLoop loop_;
  int64_t from_bytes_;
  int64_t to_bytes_;
  CopyRun copy_run_;
};

}  // namespace

Kernel ReferenceKernels::copy(const CopyProblem& problem) const {
  return {[copier = Copier(problem.x, problem.y)](const Frame& frame) {
    copier(frame.inputs[0], frame.outputs[0]);
  }};
}

Kernel ReferenceKernels::concat(const ConcatProblem& problem) const {
  require_concat_user();
  return concat_by_copies(*this, problem);
}

void copy_elements(const Layout& from, const void* source, const Layout& to, void* target) {
  Copier(from, to)(source, target);
}

}  // namespace wrenlite::dnn

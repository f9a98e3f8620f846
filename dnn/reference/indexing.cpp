#include "dnn/core/indexing.h"

#include <algorithm>
#include <cstring>

#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/reference/combine.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {
namespace {

/// Calls visit(offset among the picks, offset in x, length) for each run of picked elements that
/// share a tuple and are adjacent in x, in row-major order.
void for_each_pick(const Picks& picks, const int64_t* indices,
                   FunctionRef<void(int64_t, int64_t, int64_t)> visit) {
  const StridedLoop loop{Layout::dense(picks.type), Layout{picks.type, picks.x_strides},
                         Layout{picks.type, picks.tuple_strides}};
  // Constant folding gathers whole rows of weights with this.
  const bool has_rows = loop.axis(0).strides == StridedLoop::Offsets{1, 1, 0};
  const int first_axis = has_rows ? 1 : 0;
  loop.for_each(first_axis, 0, loop.count(first_axis), [&](const StridedLoop::Offsets& at) {
    int64_t place = at[1];
    for (int i = 0; i < picks.indexed_extents.rank(); ++i)
      place +=
          checked_index(indices[at[2] + i], picks.indexed_extents[i]) * picks.indexed_strides[i];
    visit(at[0], place, has_rows ? loop.axis(0).extent : 1);
  });
}

template <class T>
void scatter_elements(const ScatterProblem& p, const Frame& frame) {
  T* y = frame.out<T>(0);
  std::memmove(y, frame.inputs[0], p.x_elements * sizeof(T));
  for_each_pick(p.picks, frame.in<int64_t>(1), [&](int64_t pick, int64_t place, int64_t length) {
    for (int64_t i = 0; i < length; ++i)
      y[place + i] = combined(p.combine, y[place + i], frame.in<T>(2)[pick + i]);
  });
}

}  // namespace

Kernel ReferenceKernels::gather(const Picks& picks) const {
  require_gather_user();
  return {[picks](const Frame& frame) {
    const int64_t size = element_bytes(picks.type.dtype);
    for_each_pick(picks, frame.in<int64_t>(1), [&](int64_t pick, int64_t place, int64_t length) {
      std::memcpy(frame.out<std::byte>(0) + pick * size, frame.in<std::byte>(0) + place * size,
                  length * size);
    });
  }};
}

Kernel ReferenceKernels::scatter(const ScatterProblem& p) const {
  require_scatter_user();
  const auto run =
      visit_scatter_type(p.picks.type.dtype, []<class T>() { return &scatter_elements<T>; });
  return {[run, p](const Frame& frame) { run(p, frame); }};
}

Kernel ReferenceKernels::nonzero(const NonZeroProblem& problem) const {
  require_nonzero_user();
  return {[problem](const Frame& frame) {
    const Shape& shape = problem.mask;
    const std::span mask(frame.in<uint8_t>(0), shape.product());
    const int64_t count = std::ssize(mask) - std::count(mask.begin(), mask.end(), 0);
    auto* indices = static_cast<int64_t*>(
        problem.allocate(frame.dynamic_out(0), {DType::i64, {shape.rank(), count}}));
    for (int64_t flat = 0, found = 0; found < count; ++flat) {
      if (mask[flat] == 0) continue;
      for (int64_t axis = shape.rank() - 1, rest = flat; axis >= 0; rest /= shape[axis--]) {
        indices[axis * count + found] = rest % shape[axis];
      }
      ++found;
    }
  }};
}

}  // namespace wrenlite::dnn

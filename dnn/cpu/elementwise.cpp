// Element-wise kernels and copies, as rectangles of rows for the inner loops.

#include <utility>

#include "dnn/core/strided_loop.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

using Offsets = StridedLoop::Offsets;

/// Calls visit(offsets, rows, columns) for rectangles over the loop's two innermost axes. Threads
/// share out the outermost axis, which is what they did in the layers before.
template <class Visit>
void for_each_rectangle(const StridedLoop& loop, ThreadPool& pool, const Visit& visit) {
  const StridedLoop::Axis& columns = loop.axis(0);
  const StridedLoop::Axis& rows = loop.axis(1);
  if (loop.rank() > 2) {
    pool.parallel_ranges(
        loop.count(2), grain_for(rows.extent * columns.extent), [&](int64_t begin, int64_t end) {
          loop.for_each(2, begin, end,
                        [&](const Offsets& at) { visit(at, rows.extent, columns.extent); });
        });
    return;
  }
  const bool cuts_rows = rows.extent >= std::min<int64_t>(columns.extent, 8) && rows.extent > 1;
  const StridedLoop::Axis& cut = cuts_rows ? rows : columns;
  pool.parallel_ranges(cut.extent, grain_for(cuts_rows ? columns.extent : rows.extent),
                       [&](int64_t begin, int64_t end) {
                         Offsets at = cut.strides;
                         for (int64_t& offset : at) offset *= begin;
                         visit(at, cuts_rows ? end - begin : rows.extent,
                               cuts_rows ? columns.extent : end - begin);
                       });
}

bool is_contiguous(const StridedLoop& loop, int operand) {
  return loop.axis(0).extent == 1 || loop.axis(0).strides[operand] == 1;
}

Kernel map_rows(const MicroKernels& micro, const Activation& activation, const StridedLoop& loop) {
  const auto run = [=, &micro](const Frame& frame) {
    const Offsets& pitch = loop.axis(1).strides;
    for_each_rectangle(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      micro.unary(activation, {frame.in<float>(0) + at[1], pitch[1]},
                  {frame.out<float>(0) + at[0], pitch[0]}, rows, columns);
    });
  };
  return {run, "vector"};
}

}  // namespace

Kernel TunedKernels::unary(const UnaryProblem& problem) const {
  const StridedLoop loop{problem.y, problem.x};
  if (problem.x.dtype != DType::f32 || !is_contiguous(loop, 0))
    return ReferenceKernels::unary(problem);
  if (is_contiguous(loop, 1)) return map_rows(micro_, problem.activation, loop);
  // Gathering first is far cheaper than scalar arithmetic.
  const auto run =
      [gather = copy({problem.x, problem.y}),
       map = map_rows(micro_, problem.activation, {problem.y, problem.y})](const Frame& frame) {
        gather.run(frame);
        map.run({frame.outputs, frame.outputs, nullptr, frame.pool});
      };
  return {run, "vector"};
}

Kernel TunedKernels::binary(const BinaryProblem& problem) const {
  const StridedLoop loop{problem.y, problem.a, problem.b};
  const auto is_readable = [&](int operand) {
    return is_contiguous(loop, operand) || loop.axis(0).strides[operand] == 0;
  };
  if (problem.a.dtype != DType::f32 || !has_vector_form(problem.function) ||
      !is_contiguous(loop, 0) || !is_readable(1) || !is_readable(2)) {
    return ReferenceKernels::binary(problem);
  }
  const auto run = [loop, function = problem.function, &micro = micro_](const Frame& frame) {
    const Offsets& pitch = loop.axis(1).strides;
    for_each_rectangle(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      const auto source = [&](int operand) {
        return BinarySource{{frame.in<float>(operand - 1) + at[operand], pitch[operand]},
                            loop.axis(0).strides[operand] == 0};
      };
      micro.binary(function, source(1), source(2), {frame.out<float>(0) + at[0], pitch[0]}, rows,
                   columns);
    });
  };
  return {run, "vector"};
}

Kernel TunedKernels::copy(const CopyProblem& problem) const {
  StridedLoop loop{problem.y, problem.x};
  if (problem.x.dtype != DType::f32 || problem.y.dtype != DType::f32 || !is_contiguous(loop, 0))
    return ReferenceKernels::copy(problem);
  if (is_contiguous(loop, 1)) return map_rows(micro_, {}, loop);

  int along = 1;
  while (along < loop.rank() && loop.axis(along).strides[1] != 1) ++along;
  if (along >= loop.rank()) return ReferenceKernels::copy(problem);
  std::swap(loop.axis(1), loop.axis(along));
  const auto run = [loop, &micro = micro_](const Frame& frame) {
    for_each_rectangle(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      micro.transpose({frame.in<float>(0) + at[1], loop.axis(0).strides[1]},
                      {frame.out<float>(0) + at[0], loop.axis(1).strides[0]}, columns, rows);
    });
  };
  return {run, "transpose"};
}

}  // namespace wrenlite::dnn::cpu

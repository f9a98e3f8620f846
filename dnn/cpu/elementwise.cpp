// Element-wise kernels and copies, as rectangles of rows for the inner loops.

#include <utility>

#include "dnn/core/strided_loop.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

using Offsets = StridedLoop::Offsets;

// A chain's running value stays in the first-level cache.
constexpr int64_t kBlockFloats = 2048;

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

/// Takes one block, of at most kBlockFloats, through all the steps.
void run_chain(const MicroKernels& micro, const std::vector<ChainStep>& steps, const Frame& frame,
               const StridedLoop& loop, const Offsets& at, int64_t rows, int64_t columns) {
  using Block = std::array<float, kBlockFloats>;
  alignas(kBufferAlignment) Block running;
  alignas(kBufferAlignment) Block spare;
  // Gathering scattered elements first is far cheaper than scalar arithmetic.
  const auto input = [&](size_t index, bool may_repeat, Block& gathered) -> BinarySource {
    const int64_t step = loop.axis(0).strides[index + 1];
    const Source x{frame.in<float>(index) + at[index + 1], loop.axis(1).strides[index + 1]};
    if (step == 1 || (step == 0 && may_repeat)) return {x, step == 0};
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < columns; ++i)
        gathered[row * columns + i] = x.data[row * x.pitch + i * step];
    }
    return {{gathered.data(), columns}};
  };

  BinarySource value = input(0, steps[0].function.has_value(), running);
  for (const ChainStep& step : steps) {
    const Target result = &step == &steps.back()
                              ? Target{frame.out<float>(0) + at[0], loop.axis(1).strides[0]}
                              : Target{running.data(), columns};
    if (step.function) {
      const BinarySource other =
          step.input ? input(*step.input, true, spare) : BinarySource{{&step.scalar, 0}, true};
      micro.binary(*step.function, step.other_comes_first ? other : value,
                   step.other_comes_first ? value : other, result, rows, columns);
    } else {
      micro.unary(step.activation, value, result, rows, columns);
    }
    value = {{result.data, result.pitch}};
  }
}

}  // namespace

Kernel TunedKernels::elementwise_chain(const ElementwiseChainProblem& p) const {
  const StridedLoop loop{p.y, p.inputs.front(), p.inputs[p.inputs.size() / 2], p.inputs.back()};
  if (!is_contiguous(loop, 0)) return ReferenceKernels::elementwise_chain(p);
  const auto run = [loop, steps = p.steps, &micro = micro_](const Frame& frame) {
    for_each_rectangle(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      const int64_t width = std::min(columns, kBlockFloats);
      const int64_t height = kBlockFloats / width;
      for (int64_t row = 0; row < rows; row += height) {
        for (int64_t column = 0; column < columns; column += width) {
          Offsets corner = at;
          for (size_t i = 0; i < corner.size(); ++i)
            corner[i] += row * loop.axis(1).strides[i] + column * loop.axis(0).strides[i];
          run_chain(micro, steps, frame, loop, corner, std::min(height, rows - row),
                    std::min(width, columns - column));
        }
      }
    });
  };
  return {run, "vector"};
}

Kernel TunedKernels::unary(const UnaryProblem& problem) const {
  if (problem.x.dtype != DType::f32) return ReferenceKernels::unary(problem);
  return elementwise_chain({{{.activation = problem.activation}}, {problem.x}, problem.y});
}

Kernel TunedKernels::binary(const BinaryProblem& problem) const {
  if (problem.a.dtype != DType::f32 || !has_vector_form(problem.function))
    return ReferenceKernels::binary(problem);
  return elementwise_chain(
      {{{.function = problem.function, .input = 1}}, {problem.a, problem.b}, problem.y});
}

Kernel TunedKernels::copy(const CopyProblem& problem) const {
  StridedLoop loop{problem.y, problem.x};
  if (problem.x.dtype != DType::f32 || problem.y.dtype != DType::f32 || !is_contiguous(loop, 0))
    return ReferenceKernels::copy(problem);
  if (is_contiguous(loop, 1)) return unary({{}, problem.x, problem.y});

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

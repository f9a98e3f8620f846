// Element-wise kernels and copies.

#include <utility>

#include "dnn/cpu/kernels.h"
#include "dnn/cpu/quantized_loops.h"
#include "dnn/cpu/rectangles.h"

namespace wrenlite::dnn::cpu {
namespace {

using Offsets = StridedLoop::Offsets;

/// Takes one block, of at most kBlockFloats, through all the steps.
void run_chain(const MicroKernels& micro, const std::vector<ChainStep>& steps, const Frame& frame,
               const StridedLoop& loop, const Offsets& at, int64_t rows, int64_t columns) {
  alignas(kBufferAlignment) FloatBlock running;
  alignas(kBufferAlignment) FloatBlock spare;
  // Gathering scattered elements first is far cheaper than scalar arithmetic.
  const auto input = [&](size_t index, bool may_repeat, FloatBlock& gathered) -> BinarySource {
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

/// Whether it interleaves a few planes of bytes, as for a picture or a channel shuffle.
bool interleaves_planes(const CopyProblem& p, const StridedLoop& loop) {
  const int64_t planes = loop.axis(0).extent;
  return is_byte(p.x.dtype) && p.y.dtype == p.x.dtype && planes >= 2 && planes <= 4 &&
         is_contiguous(loop, 0) && loop.axis(1).strides[0] == planes &&
         loop.axis(1).strides[1] == 1;
}

Kernel interleave_planes(const QuantizedLoops& loops, const StridedLoop& loop) {
  const auto run = [loop, &loops](const Frame& frame) {
    loop.for_each(2, 0, loop.count(2), [&](const Offsets& at) {
      loops.transpose_planes({frame.in<uint8_t>(0) + at[1], loop.axis(0).strides[1]},
                             frame.out<uint8_t>(0) + at[0], loop.axis(0).extent,
                             loop.axis(1).extent);
    });
  };
  return {run, "transpose"};
}

/// Both operands' rows must be contiguous.
template <class From, class To>
Kernel convert_rows(const StridedLoop& loop, void (*convert)(const From*, To*, int64_t)) {
  const auto run = [=](const Frame& frame) {
    for_each_rectangle(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      const Offsets& pitch = loop.axis(1).strides;
      for (int64_t row = 0; row < rows; ++row) {
        convert(frame.in<From>(0) + at[1] + row * pitch[1],
                frame.out<To>(0) + at[0] + row * pitch[0], columns);
      }
    });
  };
  return {run, "vector"};
}

}  // namespace

Kernel TunedKernels::elementwise_chain(const ElementwiseChainProblem& p) const {
  const StridedLoop loop{p.y, p.inputs.front(), p.inputs[p.inputs.size() / 2], p.inputs.back()};
  if (!is_contiguous(loop, 0)) return ReferenceKernels::elementwise_chain(p);
  const auto run = [loop, steps = p.steps, &micro = micro_](const Frame& frame) {
    for_each_block(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      run_chain(micro, steps, frame, loop, at, rows, columns);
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
  if (interleaves_planes(problem, loop)) return interleave_planes(*micro_.quantized, loop);
  if (micro_.widen_halves != nullptr && is_contiguous(loop, 0) && is_contiguous(loop, 1)) {
    const std::pair types(problem.x.dtype, problem.y.dtype);
    if (types == std::pair(DType::f16, DType::f32)) return convert_rows(loop, micro_.widen_halves);
    if (types == std::pair(DType::f32, DType::f16))
      return convert_rows(loop, micro_.narrow_to_halves);
  }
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

Kernel TunedKernels::select(const SelectProblem& p) const { return ReferenceKernels::select(p); }

}  // namespace wrenlite::dnn::cpu

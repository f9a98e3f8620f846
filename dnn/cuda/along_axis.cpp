#include "dnn/cuda/along_axis.h"
#include "dnn/core/cumsum.h"

#include <algorithm>
#include <cmath>

#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {
namespace {

/// About as many threads as a large GPU runs at once.
constexpr int64_t kThreadsWanted = 1 << 17;
constexpr int64_t kAccumulatorBytes = 8;

/// Few long lines are cut into parts, so that there are enough threads.
int64_t part_length(const AxisSplit& split, TeamSize team) {
  constexpr int64_t kFewestPerThread = 32;
  const auto threads = static_cast<int64_t>(team);
  const int64_t parts = ceil_div(kThreadsWanted, split.outer * split.inner * threads);
  return std::min(split.length,
                  std::max(ceil_div(split.length, parts), kFewestPerThread * threads));
}

Kernel running_sums(Gpu& gpu, const CumSumProblem& p, DType result) {
  // Each part adds up the totals of those before it, so there are at most sqrt(length) parts.
  const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(p.split.length)));
  const Lines parts(p.split, std::max(part_length(p.split, TeamSize::thread), root));
  Scratch scratch;
  const Scratch::Region totals =
      scratch.add(parts.parts() > 1 ? parts.count() * kAccumulatorBytes : 0);
  const auto run = [=, &gpu](const Frame& frame) {
    CumSum work{parts, p.exclusive, p.reverse, totals.in(frame), {}, {frame.inputs[0], p.dtype}};
    if (parts.parts() > 1) gpu.launch(parts.count(), work);
    work.y = {frame.outputs[0], result};
    gpu.launch(parts.count(), work);
  };
  return {DeviceWork{run}, "cuda cumsum", scratch.bytes()};
}

}  // namespace

Kernel CudaKernels::reduce(const ReduceProblem& p) const {
  if (p.dtype == DType::u64 || p.split.length == 0) return {};
  // A thread per column reads adjacent memory, and parts make up for there being few columns.
  const TeamSize team = p.split.inner > 1 ? TeamSize::thread : team_for(p.split);
  const Lines parts(p.split, part_length(p.split, team));
  const AxisSplit of_totals{p.split.outer, parts.parts(), p.split.inner};
  const int64_t divisor = p.reduction == Reduction::mean ? p.split.length : 1;
  Scratch scratch;
  const Scratch::Region totals =
      scratch.add(parts.parts() > 1 ? parts.count() * kAccumulatorBytes : 0);

  const auto run = [=, &gpu = gpu_](const Frame& frame) {
    const Source x{frame.inputs[0], p.dtype};
    const Target y{frame.outputs[0], p.dtype};
    if (parts.parts() == 1) {
      return gpu.launch(parts.count(), team, Reduce{parts, p.reduction, divisor, y, x});
    }
    const Target partial{totals.in(frame), is_float(p.dtype) ? DType::f64 : DType::i64};
    gpu.launch(parts.count(), team, Reduce{parts, p.reduction, 1, partial, x});
    const Lines lines(of_totals);
    gpu.launch(lines.count(), team_for(of_totals),
               Reduce{lines, p.reduction, divisor, y, {partial.data, partial.dtype}});
  };
  return {DeviceWork{run}, "cuda reduce", scratch.bytes()};
}

Kernel CudaKernels::softmax(const SoftmaxProblem& p) const {
  const auto run = [&gpu = gpu_, p, lines = Lines(p.split)](const Frame& frame) {
    gpu.launch(lines.count(), team_for(p.split),
               Softmax{.lines = lines,
                       .logarithm = p.logarithm,
                       .y = frame.out<float>(0),
                       .x = frame.in<float>(0)});
  };
  return {DeviceWork{run}, "cuda softmax"};
}

Kernel CudaKernels::normalize(const NormalizeProblem& p) const {
  const auto run = [&gpu = gpu_, p](const Frame& frame) {
    gpu.launch(p.rows, team_for({p.rows, p.length, 1}),
               Normalize{p, frame.out<float>(0), frame.in<float>(0), frame.in<float>(1),
                         frame.in<float>(2)});
  };
  return {DeviceWork{run}, "cuda normalize"};
}

Kernel CudaKernels::resample(const ResampleProblem& p) const {
  const Lines results({p.split.outer, p.outputs, p.split.inner}, 1);
  const auto run = [&gpu = gpu_, p, results](const Frame& frame) {
    gpu.launch(results.count(),
               Resample{results, uint32_t(p.split.length), uint32_t(p.taps), frame.out<float>(0),
                        frame.in<float>(0), frame.in<int64_t>(1), frame.in<float>(2)});
  };
  return {DeviceWork{run}, "cuda resample"};
}

Kernel CudaKernels::cumsum(const CumSumProblem& p) const {
  return p.multiplies ? Kernel{} : running_sums(gpu_, p, p.dtype);
}

Kernel running_counts(Gpu& gpu, int64_t elements) {
  return running_sums(gpu, {DType::boolean, {1, elements, 1}}, DType::u32);
}

}  // namespace wrenlite::dnn::cuda

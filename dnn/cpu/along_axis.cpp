#include "dnn/core/axis_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/element_users.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/reduce_in_tiles.h"
#include "dnn/cpu/slabs.h"

namespace wrenlite::dnn::cpu {
namespace {

// The same for any number of threads, so that the result is too.
constexpr int64_t kParts = 4;

/// A global pooling of one image. Threads take the pixels that they made, not strips of channels.
Kernel reduce_in_parts(const MicroKernels& micro, const ReduceProblem& p) {
  ScratchPlan scratch;
  const auto partial = scratch.add<float>(kParts * p.split.inner);
  const Reduction fold = p.reduction == Reduction::mean ? Reduction::sum : p.reduction;
  const auto run = [=, &micro](const Frame& frame) {
    const int64_t channels = p.split.inner;
    frame.pool->parallel_ranges(
        kParts, grain_for(p.split.length / kParts * channels), [&](int64_t begin, int64_t end) {
          for (int64_t part = begin; part < end; ++part) {
            const IndexRange rows = part_of(p.split.length, kParts, part);
            micro.reduce_columns(fold, advanced(Source{frame.in<float>(0), channels}, rows.begin),
                                 partial.in(frame) + part * channels, rows.size(), channels);
          }
        });
    float* y = frame.out<float>(0);
    micro.reduce_columns(fold, {partial.in(frame), channels}, y, kParts, channels);
    const auto count = static_cast<float>(p.split.length);
    if (p.reduction == Reduction::mean)
      micro.binary(BinaryFunction::div, {{y}}, {{&count}, true}, {y}, 1, channels);
  };
  return {run, "vector", scratch.bytes()};
}

Kernel reduce_rows_of_doubles(const AxisLoops& loops, const ReduceProblem& p) {
  const auto run = [p, &loops](const Frame& frame) {
    for_each_slab(p.split, frame, [&](int64_t begin, int64_t end) {
      loops.reduce_double_rows(p.reduction, frame.in<double>(0) + begin * p.split.length,
                               frame.out<double>(0) + begin, end - begin, p.split.length);
    });
  };
  return {run, "vector"};
}

/// Whether transposing slabs, so that vectors run across them, is faster than idle lanes.
bool has_small_slabs(const MicroKernels& micro, const AxisSplit& split, int64_t longest) {
  const bool fills_vectors = split.inner == 1 && split.length % micro.lanes == 0;
  return split.length <= longest && split.inner < micro.lanes / 2 && !fills_vectors;
}

void softmax_of_small_slabs(const MicroKernels& micro, const SoftmaxProblem& p, const float* x,
                            float* y, int64_t slabs) {
  const auto [outer, length, inner] = p.split;
  const int64_t size = length * inner;
  alignas(kBufferAlignment) std::array<float, 4096> columns;
  int64_t step = std::min(kStripColumns / inner, std::ssize(columns) / size);
  step -= step % micro.lanes;
  for (int64_t first = 0; first < slabs; first += step) {
    const int64_t count = std::min(step, slabs - first);
    const int64_t width = inner * count;
    micro.transpose({x + first * size, size}, {columns.data(), count}, count, size);
    micro.axes->softmax_columns({columns.data(), width}, {columns.data(), width}, length, width,
                                p.logarithm);
    micro.transpose({columns.data(), count}, {y + first * size, size}, size, count);
  }
}

}  // namespace

Kernel TunedKernels::reduce(const ReduceProblem& p) const {
  if (p.split.length == 0) return ReferenceKernels::reduce(p);
  if (kHasTypedLoops && p.dtype == DType::f64 && p.reduction != Reduction::product &&
      p.split.inner == 1 && p.split.length >= 16) {
    return reduce_rows_of_doubles(*micro_.axes, p);
  }
  const bool has_own_loops = p.dtype == DType::f32 && p.reduction != Reduction::product;
  if (kHasTypedLoops && (!has_own_loops || has_small_slabs(micro_, p.split, micro_.lanes / 2))) {
    if (Kernel kernel = reduce_in_tiles(micro_, p); kernel.run) return kernel;
  }
  if (!has_own_loops) return ReferenceKernels::reduce(p);
  if (p.split.outer == 1 && p.split.inner > 1 && p.split.length >= 4 * kParts)
    return reduce_in_parts(micro_, p);
  const auto run = [reduction = p.reduction, split = p.split, &micro = micro_](const Frame& frame) {
    const float* x = frame.in<float>(0);
    float* y = frame.out<float>(0);
    if (split.inner == 1) {
      return for_each_slab(split, frame, [&](int64_t begin, int64_t end) {
        micro.reduce_rows(reduction, {x + begin * split.length, split.length}, y + begin,
                          end - begin, split.length);
      });
    }
    for_each_strip(split, frame, [&](int64_t outer, IndexRange columns) {
      micro.reduce_columns(reduction,
                           advanced(Source{x, split.inner}, outer * split.length, columns.begin),
                           y + outer * split.inner + columns.begin, split.length, columns.size());
    });
  };
  return {run, "vector"};
}

Kernel TunedKernels::softmax(const SoftmaxProblem& p) const {
  if constexpr (!kHasSoftmax) return ReferenceKernels::softmax(p);
  const auto run = [p, &micro = micro_](const Frame& frame) {
    const AxisSplit& split = p.split;
    const int64_t size = split.length * split.inner;
    const float* x = frame.in<float>(0);
    float* y = frame.out<float>(0);
    const bool are_small = has_small_slabs(micro, split, 2 * micro.lanes);
    if (are_small || split.inner == 1) {
      return for_each_slab(split, frame, [&](int64_t begin, int64_t end) {
        const int64_t at = begin * size;
        if (are_small) return softmax_of_small_slabs(micro, p, x + at, y + at, end - begin);
        micro.axes->softmax_rows({x + at, size}, {y + at, size}, end - begin, size, p.logarithm);
      });
    }
    for_each_strip(split, frame, [&](int64_t outer, IndexRange columns) {
      const int64_t at = outer * size + columns.begin;
      micro.axes->softmax_columns({x + at, split.inner}, {y + at, split.inner}, split.length,
                                  columns.size(), p.logarithm);
    });
  };
  return {run, "vector"};
}

Kernel TunedKernels::normalize(const NormalizeProblem& p) const {
  const auto run = [p, &micro = micro_](const Frame& frame) {
    for_each_slab({p.rows, p.length}, frame, [&](int64_t begin, int64_t end) {
      micro.normalize({end - begin, p.length, p.epsilon, p.centre},
                      frame.in<float>(0) + begin * p.length, frame.in<float>(1), frame.in<float>(2),
                      frame.out<float>(0) + begin * p.length);
    });
  };
  return {run, "vector"};
}

}  // namespace wrenlite::dnn::cpu

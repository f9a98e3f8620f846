#include "dnn/cpu/kernels.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

// A softmax takes rows in groups that fit the first-level cache.
constexpr int64_t kSoftmaxRows = 32;
constexpr int64_t kSoftmaxFloats = 4096;
// The same for any number of threads, so that the result is too.
constexpr int64_t kParts = 4;
// The width of the strips into which threads cut the inner axis.
constexpr int64_t kStripColumns = 256;

/// Calls visit(first, end) on ranges of the outer axis.
template <class Visit>
void for_each_slab(const AxisSplit& split, const Frame& frame, const Visit& visit) {
  frame.pool->parallel_ranges(split.outer, grain_for(split.length * split.inner), visit);
}

/// Calls visit(outer index, columns) on strips of the inner axis.
template <class Visit>
void for_each_strip(const AxisSplit& split, const Frame& frame, const Visit& visit) {
  const int64_t strips = ceil_div(split.inner, kStripColumns);
  const int64_t grain = grain_for(split.length * std::min(split.inner, kStripColumns));
  frame.pool->parallel_ranges(split.outer * strips, grain, [&](int64_t begin, int64_t end) {
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t first = strip % strips * kStripColumns;
      visit(strip / strips, IndexRange{first, std::min(first + kStripColumns, split.inner)});
    }
  });
}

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

}  // namespace

Kernel TunedKernels::reduce(const ReduceProblem& p) const {
  if (p.dtype != DType::f32 || p.reduction == Reduction::product || p.split.length == 0)
    return ReferenceKernels::reduce(p);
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
  if (p.logarithm) return ReferenceKernels::softmax(p);
  const auto run = [split = p.split, &micro = micro_](const Frame& frame) {
    const int64_t pitch = split.inner == 1 ? split.length : split.inner;
    const Source x{frame.in<float>(0), pitch};
    const Target y{frame.out<float>(0), pitch};
    if (split.inner == 1) {
      return for_each_slab(split, frame, [&](int64_t begin, int64_t end) {
        std::array<float, kSoftmaxRows> sums;
        const int64_t step = std::clamp<int64_t>(kSoftmaxFloats / split.length, 1, kSoftmaxRows);
        for (int64_t first = begin; first < end; first += step) {
          const int64_t rows = std::min(step, end - first);
          const Target powers = advanced(y, first);
          micro.exponentiate_rows(advanced(x, first), 1, {}, powers, rows, split.length,
                                  sums.data(), sums.data());
          for (int64_t row = 0; row < rows; ++row) sums[row] = 1 / sums[row];
          micro.binary(BinaryFunction::mul, {{powers.data, pitch}}, {{sums.data(), 1}, true},
                       powers, rows, split.length);
        }
      });
    }
    for_each_strip(split, frame, [&](int64_t outer, IndexRange columns) {
      const int64_t row = outer * split.length;
      micro.softmax_columns(advanced(x, row, columns.begin), advanced(y, row, columns.begin),
                            split.length, columns.size());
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

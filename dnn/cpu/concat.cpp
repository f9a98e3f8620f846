// Where all operands are dense in one order, each part is some evenly spaced runs of bytes. That is
// quick to bind, which matters to a cache or a list that grows in every run.

#include "dnn/core/concat.h"

#include <cstring>

#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

// Shorter runs are faster in the vector loops of copy(), unless there is only one.
constexpr int64_t kLeastRunBytes = 256;
constexpr int64_t kBytesPerThread = 32 << 10;

/// Copies bytes [begin, end) of a part that is cut into runs, which lie `pitch` apart in y.
void copy_runs(const std::byte* x, std::byte* y, int64_t run, int64_t pitch, int64_t begin,
               int64_t end) {
  while (begin < end) {
    const int64_t bytes = std::min(end - begin, run - begin % run);
    std::memcpy(y + begin / run * pitch + begin % run, x + begin, bytes);
    begin += bytes;
  }
}

}  // namespace

Kernel TunedKernels::concat(const ConcatProblem& p) const {
  require_concat_user();
  const AxisOrder order = p.y.order();
  if (!p.y.is_dense(order)) return concat_by_copies(*this, p);
  const AxisSplit split = p.y.split_in_memory(p.axis);
  const int64_t step = split.inner * element_bytes(p.y.dtype);
  PooledVector<int64_t> runs(p.parts.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    runs[i] = p.parts[i].shape[p.axis] * step;
    if (runs[i] > 0 &&
        (!p.parts[i].is_dense(order) || (runs[i] < kLeastRunBytes && split.outer > 1)))
      return concat_by_copies(*this, p);
  }
  auto run = [runs = std::move(runs), outer = split.outer,
              pitch = split.length * step](const Frame& frame) {
    std::byte* y = frame.out<std::byte>(0);
    for (size_t i = 0; i < runs.size(); y += runs[i++]) {
      // The planner has most parts written in place.
      if (y == frame.inputs[i]) continue;
      frame.pool->parallel_ranges(
          outer * runs[i], kBytesPerThread, [&](int64_t begin, int64_t end) {
            copy_runs(frame.in<std::byte>(i), y, runs[i], pitch, begin, end);
          });
    }
  };
  return {std::move(run), "concat"};
}

}  // namespace wrenlite::dnn::cpu

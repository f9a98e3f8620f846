#pragma once

#include "dnn/cpu/axis_loops.h"
#include "dnn/cpu/work.h"

/// How threads share a tensor of outer x length x inner.
namespace wrenlite::dnn::cpu {

/// Calls visit(first, end) on ranges of the outer axis.
inline void for_each_slab(const AxisSplit& split, const Frame& frame,
                          FunctionRef<void(int64_t, int64_t)> visit) {
  frame.pool->parallel_ranges(split.outer, grain_for(split.length * split.inner), visit);
}

/// Calls visit(outer index, columns) on strips of the inner axis.
inline void for_each_strip(const AxisSplit& split, const Frame& frame,
                           FunctionRef<void(int64_t, IndexRange)> visit) {
  const int64_t strips = ceil_div(split.inner, kStripColumns);
  const int64_t grain = grain_for(split.length * std::min(split.inner, kStripColumns));
  frame.pool->parallel_ranges(split.outer * strips, grain, [&](int64_t begin, int64_t end) {
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t first = strip % strips * kStripColumns;
      visit(strip / strips, IndexRange{first, std::min(first + kStripColumns, split.inner)});
    }
  });
}

}  // namespace wrenlite::dnn::cpu

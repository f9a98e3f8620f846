#include "dnn/reference/flow/pyramid.h"

#include <algorithm>

namespace wrenlite::dnn {
namespace {

constexpr int64_t kBandRows = 8;
/// Fewer pixels are not worth another thread.
constexpr int64_t kPixelsPerThread = 1 << 14;

/// Halving reads one column before a row, and up to two after it.
void repeat_ends(float* row, int64_t columns) {
  row[-1] = row[0];
  row[columns] = row[columns + 1] = row[columns - 1];
}

/// Fills the rows [begin, end) of `y`. `source` gives a row of the finer level, which has `rows`.
void halve_rows(const Frame& frame, const FlowLoops& loops, const FlowPlane& y, int64_t begin,
                int64_t end, int64_t rows, FunctionRef<const float*(int64_t)> source) {
  for (int64_t row = begin; row < end; ++row) {
    const float* taps[4];
    for (int i = 0; i < 4; ++i) taps[i] = source(std::clamp<int64_t>(2 * row - 1 + i, 0, rows - 1));
    loops.halve(taps, y.row(frame, row), y.columns);
    repeat_ends(y.row(frame, row), y.columns);
  }
}

}  // namespace

FlowPyramids::FlowPyramids(int64_t height, int64_t width, bool skips_level_0, int64_t least_side,
                           int threads, int64_t& end) {
  for (bool is_last = false; !is_last; height = ceil_div(height, 2), width = ceil_div(width, 2)) {
    is_last = ceil_div(std::min(height, width), 2) < least_side;
    const bool is_left_out = levels_.empty() && skips_level_0 && !is_last;
    levels_.push_back(FlowPlane::take(end, height, width, is_left_out ? 0 : 2));
    if (!is_left_out) continue;
    finest_ = 1;
    band_ = FlowPlane::take(end, 2 * kBandRows + 2, width, threads);
  }
}

void FlowPyramids::build(const Frame& frame, const FlowLoops& loops, const uint8_t* pixels,
                         int which) const {
  const FlowPlane full = level(0, which);
  const auto convert = [&](int64_t row, float* y) {
    loops.luma(pixels + row * full.columns * 4, y, full.columns);
    repeat_ends(y, full.columns);
  };
  const FlowPlane first = level(finest_, which);
  frame.pool->parallel_for(ceil_div(first.rows, kBandRows), [&](int64_t task, int thread) {
    const int64_t begin = task * kBandRows;
    const int64_t end = std::min(begin + kBandRows, first.rows);
    if (finest_ == 0) {
      for (int64_t row = begin; row < end; ++row) convert(row, full.row(frame, row));
      return;
    }
    const int64_t top = std::max<int64_t>(2 * begin - 1, 0);
    const auto in_band = [&](int64_t row) { return band_[thread].row(frame, row - top); };
    for (int64_t row = top; row < std::min(2 * end + 1, full.rows); ++row)
      convert(row, in_band(row));
    halve_rows(frame, loops, first, begin, end, full.rows, in_band);
  });
  for (int index = finest_ + 1; index <= coarsest(); ++index) {
    const FlowPlane x = level(index - 1, which);
    const FlowPlane y = level(index, which);
    const int64_t grain = ceil_div(kPixelsPerThread, y.columns);
    frame.pool->parallel_ranges(y.rows, grain, [&](int64_t begin, int64_t end) {
      halve_rows(frame, loops, y, begin, end, x.rows, [&](int64_t i) { return x.row(frame, i); });
    });
  }
}

}  // namespace wrenlite::dnn

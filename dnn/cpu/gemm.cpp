#include "dnn/cpu/gemm.h"

#include <cstring>
#include <numeric>

#include "dnn/cpu/cache_shares.h"

namespace wrenlite::dnn::cpu {
namespace {

// The rows of a panel that all the tiles of a task pass over before the next ones. Each block is
// summed from zero, so long products round far less than one running sum would.
constexpr int64_t kBlockDepth = 256;
// With fewer rows than this, the weights would have to arrive faster than memory can send them.
constexpr int64_t kMinRowsPerTask = 48;
constexpr int64_t kTasksPerThread = 4;
// Reading what another core wrote costs about this many times as much as reading weights.
constexpr int64_t kDominantWeights = 4;

}  // namespace

Panels::Panels(const MicroKernels& micro, int64_t depth, int64_t columns)
    : micro_(&micro),
      depth_(depth),
      columns_(columns),
      padded_columns_(round_up(columns, micro.lanes)) {
  // Equal widths: six vectors run faster as 3 + 3 than as 4 + 2.
  const int64_t vectors = padded_columns_ / micro.lanes;
  width_ = ceil_div(vectors, ceil_div(vectors, micro.panel_vectors)) * micro.lanes;
}

void Panels::pack(const float* matrix, int64_t row_stride, int64_t column_stride, IndexRange rows,
                  float* packed) const {
  for (int64_t panel = 0; panel < count(); ++panel) {
    const int64_t used = columns(panel).size();
    const float* from = matrix + columns(panel).begin * column_stride;
    const Target to{packed + offset(panel) + rows.begin * pitch(panel), pitch(panel)};
    if (used < to.pitch) std::memset(to.data, 0, rows.size() * to.pitch * sizeof(float));
    if (column_stride == 1) {
      micro_->unary({}, {from, row_stride}, to, rows.size(), used);
    } else if (row_stride == 1) {
      micro_->transpose({from, column_stride}, to, used, rows.size());
    } else {
      for (int64_t row = 0; row < rows.size(); ++row) {
        for (int64_t i = 0; i < used; ++i)
          to.data[row * to.pitch + i] = from[row * row_stride + i * column_stride];
      }
    }
  }
}

void Panels::multiply(const GemmRows& a, int64_t rows, const float* packed, IndexRange panels,
                      const Epilogue& epilogue, Target y, const float* then) const {
  // A block is some whole segments, or a part of one.
  int64_t depth_step = a.depth;
  int64_t segment_step = a.segments;
  if (depth_ > kBlockDepth) {
    depth_step = ceil_div(a.depth, ceil_div(a.depth, kBlockDepth));
    segment_step =
        ceil_div(a.segments, ceil_div(a.segments, std::max<int64_t>(kBlockDepth / a.depth, 1)));
  }
  const float* const end = packed + offset(panels.end);

  GemmArgs args{.a = a, .panel = packed + offset(panels.begin), .rows = rows};
  for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
    args.columns = columns(panel).size();
    args.y = advanced(y, 0, columns(panel).begin);
    args.epilogue = advanced(epilogue, 0, columns(panel).begin);
    for (int64_t segment = 0; segment < a.segments; segment += segment_step) {
      for (int64_t k = 0; k < a.depth; k += depth_step) {
        args.a.segments = std::min(segment_step, a.segments - segment);
        args.a.depth = std::min(depth_step, a.depth - k);
        if (a.table != nullptr) {
          args.a.table = a.table + segment * a.table_pitch;
          args.a.table_offset = a.table_offset + k;
        } else {
          args.a.matrix.data = a.matrix.data + k;
        }
        const bool is_last = segment + segment_step >= a.segments && k + depth_step >= a.depth;
        args.epilogue.activation = is_last ? epilogue.activation : Activation();

        const int64_t floats = args.a.segments * args.a.depth * pitch(panel);
        const float* next = args.panel + floats;
        args.upcoming = next < end ? next : then;
        args.upcoming_count = args.upcoming != nullptr ? floats : 0;
        micro_->gemm(args);
        args.panel = next;
        args.epilogue = {.addend = {args.y.data, args.y.pitch}};
      }
    }
  }
}

GemmTasks::GemmTasks(const MicroKernels& micro, int64_t batches, int64_t rows, int64_t row_floats,
                     const Panels& panels, int threads, int64_t repeats)
    : batches_(batches),
      rows_(rows),
      tile_rows_(micro.tile_rows),
      tiles_(ceil_div(rows, tile_rows_)),
      panel_count_(panels.count()) {
  const int64_t columns = panels.columns(panel_count_ - 1).end;
  // A task's rows stay in the second-level cache while it goes through the panels. Small weights
  // stay there from task to task, so tasks can be short enough to keep their results there too.
  const int64_t share = level2_floats() / 4;
  const int64_t cached_rows =
      panels.size() <= share ? share / 2 / (row_floats + columns) : share / row_floats;
  row_blocks_ = std::min(tiles_, ceil_div(rows, std::max(cached_rows, kMinRowsPerTask)));

  // A product of one row is bound by reading the weights, which costs as much as a whole tile.
  const int64_t team = useful_threads(
      double(batches * repeats) * double(tiles_ * tile_rows_) * double(panels.size()), threads);
  is_parallel_ = team > 1;
  if (!is_parallel_ || batches >= team * kTasksPerThread * 2) return;

  // Cutting the rows keeps each thread on the pixels or tokens that it made in the layer before,
  // but has every thread read all the weights. Only much larger weights make the other cut better.
  const int64_t parts = team / std::gcd(team, batches);
  const bool panels_divide = panel_count_ % parts == 0 || panel_count_ >= parts * kTasksPerThread;
  const bool weights_dominate = panels.size() > kDominantWeights * rows * (row_floats + columns);
  if (panel_count_ > 1 && (tiles_ < parts || (panels_divide && weights_dominate))) {
    panel_blocks_ = std::min(panel_count_, parts);
  } else {
    row_blocks_ = std::min(tiles_, round_up(row_blocks_, parts));
  }
}

GemmTasks::Task GemmTasks::task(int64_t index) const {
  const IndexRange tiles = part_of(tiles_, row_blocks_, index % row_blocks_);
  const int64_t outer = index / row_blocks_;
  return {outer / panel_blocks_,
          {tiles.begin * tile_rows_, std::min(tiles.end * tile_rows_, rows_)},
          part_of(panel_count_, panel_blocks_, outer % panel_blocks_)};
}

}  // namespace wrenlite::dnn::cpu

// Products whose weights stay in 4 or 8 bits. A few rows decode them in registers; more rows share
// a panel that is decoded into scratch memory, and use the tile of the float product.

#include "dnn/core/selection.h"
#include "dnn/cpu/block_matmul.h"
#include "dnn/cpu/gemm.h"
#include "dnn/cpu/quantized_kernels.h"
#include "dnn/cpu/weight_only_loops.h"

namespace wrenlite::dnn::cpu {
namespace {

// Up to here, decoding once for each row costs less than storing a panel and loading it again.
constexpr int64_t kMaxSeparateRows = 3;
// The rows of one call take turns on so many columns, whose codes stay in the cache meanwhile.
constexpr int64_t kColumnsPerTask = 64;
// A panel that few rows use must stay in the first-level cache. With many rows it is worth more to
// pass over the results less often.
constexpr int64_t kShallowPanel = 64;
constexpr int64_t kDeepPanel = 256;
constexpr int64_t kMaxShallowRows = 24;
// Each block of rows decodes all its weights anew, which costs as much as some four rows.
constexpr int64_t kRowsPerTask = 144;

/// The operands of one call.
struct Call {
  Call(const WeightOnlyProblem& p, const Frame& frame)
      : a{frame.in<float>(0), p.a_pitch},
        b(coded_operand(p, frame)),
        epilogue{frame.in<float>(2), {frame.in<float>(3), p.residual_pitch}, p.activation},
        y{frame.out<float>(0), p.y_pitch} {}

  Source a;
  CodedOperand b;
  Epilogue epilogue;
  Target y;
};

int64_t team_for(const WeightOnlyProblem& p, int threads) {
  // Decoding costs about as much as two more rows.
  return useful_threads(double(p.rows + 2) * double(p.b.depth) * double(p.b.columns), threads);
}

Kernel row_by_row(const MicroKernels& micro, const WeightOnlyProblem& p, int threads) {
  ScratchPlan scratch;
  const int64_t pitch = checked_mul(p.b.words(), p.b.codes_per_word());
  const auto rows = scratch.add<float>(checked_mul(pitch, p.rows));
  const bool is_parallel = team_for(p, threads) > 1;
  const auto run = [=, &loops = *micro.weight_only](const Frame& frame) {
    const Call call(p, frame);
    float* padded = rows.in(frame);
    for (int64_t row = 0; row < p.rows; ++row) {
      float* end = std::copy_n(advanced(call.a, row).data, p.b.depth, padded + row * pitch);
      std::fill_n(end, pitch - p.b.depth, 0.0F);
    }
    for_each_task(
        frame, is_parallel, ceil_div(p.b.columns, kColumnsPerTask), [&](int64_t task, int) {
          const IndexRange columns{task * kColumnsPerTask,
                                   std::min((task + 1) * kColumnsPerTask, p.b.columns)};
          for (int64_t row = 0; row < p.rows; ++row) {
            loops.multiply_row(call.b, padded + row * pitch, columns,
                               advanced(call.epilogue, row, 0), advanced(call.y, row).data);
          }
        });
  };
  return {run, "weight-only rows", scratch.bytes()};
}

void multiply_panel(const MicroKernels& micro, const Call& call, IndexRange rows,
                    IndexRange columns, int64_t panel_depth, float* panel) {
  const int64_t codes_per_word = 32 / call.b.bits;
  GemmArgs args{.panel = panel,
                .rows = rows.size(),
                .columns = columns.size(),
                .epilogue = advanced(call.epilogue, rows.begin, columns.begin),
                .y = advanced(call.y, rows.begin, columns.begin)};
  for (int64_t k = 0; k < call.b.depth; k += panel_depth) {
    const int64_t end = std::min(k + panel_depth, call.b.depth);
    micro.weight_only->decode_panel(call.b, {k / codes_per_word, ceil_div(end, codes_per_word)},
                                    columns, panel);
    args.a = {.matrix = advanced(call.a, rows.begin, k), .depth = end - k};
    args.epilogue.activation = end == call.b.depth ? call.epilogue.activation : Activation();
    micro.gemm(args);
    args.epilogue = {.addend = {args.y.data, args.y.pitch}};
  }
}

Kernel by_panels(const MicroKernels& micro, const WeightOnlyProblem& p, int threads) {
  const Panels panels(micro, p.b.depth, p.b.columns);
  const int64_t team = team_for(p, threads);
  const int64_t tiles = ceil_div(p.rows, micro.tile_rows);
  const int64_t row_blocks =
      std::min(tiles, std::max(ceil_div(p.rows, kRowsPerTask), ceil_div(team, panels.count())));
  const int64_t panel_depth = p.rows <= kMaxShallowRows ? kShallowPanel : kDeepPanel;
  ScratchPlan scratch;
  const auto decoded = scratch.add<float>(panel_depth * panels.width(), threads);
  const auto run = [=, &micro](const Frame& frame) {
    const Call call(p, frame);
    for_each_task(frame, team > 1, row_blocks * panels.count(), [&](int64_t task, int thread) {
      const IndexRange part = part_of(tiles, row_blocks, task / panels.count());
      multiply_panel(micro, call,
                     {part.begin * micro.tile_rows, std::min(part.end * micro.tile_rows, p.rows)},
                     panels.columns(task % panels.count()), panel_depth, decoded.in(frame, thread));
    });
  };
  return {run, "weight-only gemm", scratch.bytes()};
}

}  // namespace

Kernel TunedQuantizedKernels::weight_only_matmul(const WeightOnlyProblem& p, int threads) const {
  require_selected<"operator", "WeightOnlyMatMul">();
  const WeightOnlyLoops& loops = *micro_.weight_only;
  if (p.quantizes_a)
    return block_matmul(micro_, has_int8_dot_ ? *loops.int8_blocks : *loops.short_blocks, p,
                        threads);
  return p.rows <= kMaxSeparateRows ? row_by_row(micro_, p, threads)
                                    : by_panels(micro_, p, threads);
}

}  // namespace wrenlite::dnn::cpu

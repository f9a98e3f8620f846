// Products of 4-bit weights in int8 arithmetic, for models that allow it.

#include "dnn/cpu/block_matmul.h"

#include <bit>

namespace wrenlite::dnn::cpu {
namespace {

constexpr int64_t kColumnsPerTask = 64;
// The quantised rows of a task stay in the second-level cache while it goes through the weights.
constexpr int64_t kRowBytesPerTask = 192 << 10;
// Reading the weights costs about as much as this many rows.
constexpr int64_t kRowsPerRead = 4;

/// Applies the problem's normalisation or gate, and returns where the row then is.
const float* prepare_row(const MicroKernels& micro, const WeightOnlyProblem& p, const Frame& frame,
                         int64_t row, float* spare) {
  const float* a = frame.in<float>(0) + row * p.a_pitch;
  if (p.prologue == WeightOnlyProblem::Prologue::none) return a;
  const float* factors = frame.in<float>(6);
  if (p.prologue == WeightOnlyProblem::Prologue::gate) {
    micro.binary(BinaryFunction::mul, {{a}}, {{factors + row * p.gate_pitch}}, {spare}, 1,
                 p.b.depth);
  } else {
    micro.normalize({.rows = 1, .length = p.b.depth, .epsilon = p.epsilon, .centre = false}, a,
                    factors, nullptr, spare);
  }
  return spare;
}

/// Scales are a fifth of what one row reads. Those of weights that were trained in bfloat16 fit
/// that type exactly, and this gives them in it. Otherwise it gives null.
std::shared_ptr<const Buffer> short_scales_of(const Tensor& scales) {
  auto shorts = scales.derived("bfloat16 scales", [&] {
    const std::span<const float> all = scales.elements<float>();
    const auto fits = [](float scale) { return std::bit_cast<uint32_t>(scale) << 16 == 0; };
    if (!std::ranges::all_of(all, fits)) return Buffer();
    Buffer made(std::ssize(all) * int64_t{sizeof(uint16_t)});
    std::ranges::transform(all, made.as<uint16_t>(), [](float scale) {
      return static_cast<uint16_t>(std::bit_cast<uint32_t>(scale) >> 16);
    });
    return made;
  });
  return shorts->size() > 0 ? shorts : nullptr;
}

}  // namespace

Kernel block_matmul(const MicroKernels& micro, const BlockLoops& loops, const WeightOnlyProblem& p,
                    int threads) {
  const int64_t blocks = p.b.depth / InputBlock::kSize;
  const int64_t tiles = ceil_div(p.rows, loops.tile_rows);
  const int64_t column_tasks = ceil_div(p.b.columns, kColumnsPerTask);
  const int64_t team = useful_threads(
      double(p.rows + kRowsPerRead) * double(p.b.depth) * double(p.b.columns) / 4, threads);
  const int64_t row_tasks =
      std::min(tiles, ceil_div(p.rows * blocks * int64_t{sizeof(InputBlock)}, kRowBytesPerTask));
  ScratchPlan scratch;
  const auto quantized = scratch.add<InputBlock>(checked_mul(p.rows, blocks));
  const auto spare = scratch.add<float>(p.b.depth, threads);
  const auto short_scales =
      p.rows == 1 && p.constant_scales ? short_scales_of(p.constant_scales) : nullptr;

  const auto run = [=, &micro, &loops](const Frame& frame) {
    InputBlock* const a = quantized.in(frame);
    // The rows of a tile have their blocks side by side, so that it reads one stream.
    for_each_task(frame, team > 1 && tiles > 1, tiles, [&](int64_t tile, int thread) {
      const int64_t first = tile * loops.tile_rows;
      const int64_t rows = std::min(loops.tile_rows, p.rows - first);
      for (int64_t i = 0; i < rows; ++i) {
        micro.weight_only->quantize_blocks(
            prepare_row(micro, p, frame, first + i, spare.in(frame, thread)), blocks,
            a + first * blocks + i, rows);
      }
    });
    CodedOperand b = coded_operand(p, frame);
    if (short_scales) b.short_scales = short_scales->as<uint16_t>();
    const Epilogue epilogue{
        frame.in<float>(2), {frame.in<float>(3), p.residual_pitch}, p.activation};
    for_each_task(frame, team > 1, row_tasks * column_tasks, [&](int64_t task, int) {
      const IndexRange part = part_of(tiles, row_tasks, task / column_tasks);
      const int64_t row = part.begin * loops.tile_rows;
      const int64_t column = task % column_tasks * kColumnsPerTask;
      loops.multiply({a + row * blocks,
                      std::min(part.end * loops.tile_rows, p.rows) - row,
                      b,
                      {column, std::min(column + kColumnsPerTask, p.b.columns)},
                      advanced(epilogue, row, 0),
                      advanced(Target{frame.out<float>(0), p.y_pitch}, row)});
    });
  };
  return {run, "int8 blocks", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cpu

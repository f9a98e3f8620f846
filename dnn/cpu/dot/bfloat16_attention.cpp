#include "dnn/cpu/attention.h"
#include "dnn/cpu/dot/algorithm.h"
#include "dnn/cpu/dot/bfloat16_kernels.h"
#include "dnn/cpu/gemm.h"

namespace wrenlite::dnn::cpu {
namespace {

// With fewer queries, rounding the keys and values costs more than the faster products save.
constexpr int64_t kMinQueries = 32;

/// An operand's memory holds the panels of words, then rows that are rounded for them or for a
/// product, and then the floats of a matrix that has to be transposed first.
struct Regions {
  Regions(const MicroKernels& micro, int64_t depth, int64_t columns)
      : panels(micro, ceil_div(depth, 2), columns),
        transposed(
            checked_add(rounded, checked_mul(std::max(columns, kQueriesPerBlock), panels.depth()))),
        end(checked_add(transposed, checked_mul(depth, columns))) {}

  Panels panels;
  int64_t rounded = panels.size();
  int64_t transposed;
  int64_t end;
};

/// A row of odd length ends in a zero.
void round_rows(const MicroKernels& micro, Source x, int64_t rows, int64_t length, float* y) {
  const int64_t words = ceil_div(length, 2);
  for (int64_t row = 0; row < rows; ++row, y += words) {
    y[words - 1] = 0;
    micro.quantized->bfloat16_dot->stage({reinterpret_cast<const uint8_t*>(advanced(x, row).data)},
                                         1, length, 0, reinterpret_cast<uint8_t*>(y));
  }
}

void pack(const MicroKernels& micro, const AttentionOperand& b) {
  const Regions at(micro, b.depth, b.columns);
  Source by_column{b.matrix, b.column_stride};
  if (b.row_stride != 1) {
    micro.transpose({b.matrix, b.row_stride}, {b.memory + at.transposed, b.depth}, b.depth,
                    b.columns);
    by_column = {b.memory + at.transposed, b.depth};
  }
  round_rows(micro, by_column, b.columns, b.depth, b.memory + at.rounded);
  at.panels.pack(b.memory + at.rounded, 1, at.panels.depth(), {0, at.panels.depth()}, b.memory);
}

void multiply(const MicroKernels& micro, Source a, int64_t rows, const AttentionOperand& b,
              IndexRange depth, IndexRange columns, Target y) {
  static constexpr std::array<Word, kBlockWords / kQueriesPerBlock> kZeros{};
  static constexpr int64_t kOneSegment = 0;
  const Regions at(micro, b.depth, b.columns);
  const Panels& panels = at.panels;
  const int64_t words = ceil_div(depth.size(), 2);
  float* rounded = b.memory + at.rounded;
  round_rows(micro, advanced(a, 0, depth.begin), rows, depth.size(), rounded);
  alignas(kBufferAlignment) std::array<Word, kBlockWords> sums;
  for (int64_t panel = columns.begin / panels.width(); panel * panels.width() < columns.end;
       ++panel) {
    const SumBlock block{{sums.data(), panels.pitch(panel)}, {0, rows}, panels.columns(panel)};
    micro.quantized->bfloat16_dot->multiply(
        {.x = {reinterpret_cast<const uint8_t*>(rounded), words * int64_t{sizeof(Word)}},
         .segments = &kOneSegment,
         .segment_count = 1,
         .words = words,
         .weights = reinterpret_cast<const Word*>(b.memory) + panels.offset(panel) +
                    depth.begin / 2 * panels.pitch(panel),
         .start = kZeros.data(),
         .rows = rows,
         .vectors = block.sums.pitch / micro.lanes,
         .sums = sums.data()});
    finish_floats(micro, {.y_pitch = y.pitch}, block, nullptr, y.data);
  }
}

constexpr AttentionProducts kProducts = {
    "bfloat16 tiled",
    [](const MicroKernels& micro, int64_t depth, int64_t columns) {
      return Regions(micro, depth, columns).end;
    },
    pack, multiply};

}  // namespace

Kernel BFloat16Kernels::attention(const AttentionProblem& p, int threads) const {
  if (p.queries() < kMinQueries || !has_contiguous_axis(p.k) || !has_contiguous_axis(p.v))
    return TunedKernels::attention(p, threads);
  return attention_by_blocks(micro(), p, kProducts, threads);
}

}  // namespace wrenlite::dnn::cpu

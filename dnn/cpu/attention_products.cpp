// The float32 products of attention, and the choice between them.

#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/attention.h"
#include "dnn/cpu/gemm.h"
#include "dnn/cpu/kernels.h"
#include "dnn/reference/attention.h"

namespace wrenlite::dnn::cpu {
namespace {

// For up to this many queries to a head of keys, packing costs more than the tiles save.
constexpr int64_t kMostQueriesInPlace = 8;

void multiply_panels(const MicroKernels& micro, Source a, int64_t rows, const AttentionOperand& b,
                     IndexRange depth, IndexRange columns, Target y) {
  const Panels panels(micro, b.depth, b.columns);
  const IndexRange wanted{columns.begin / panels.width(), ceil_div(columns.end, panels.width())};
  const GemmRows left{.matrix = advanced(a, 0, depth.begin), .depth = depth.size()};
  if (depth.size() == b.depth) return panels.multiply(left, rows, b.memory, wanted, {}, y);
  for (int64_t panel = wanted.begin; panel < wanted.end; ++panel) {
    const Panels part(micro, depth.size(), panels.columns(panel).size());
    part.multiply(left, rows, b.memory + panels.offset(panel) + depth.begin * panels.pitch(panel),
                  part.all(), {}, advanced(y, 0, panels.columns(panel).begin));
  }
}

constexpr AttentionProducts kOnPanels = {
    "tiled",
    [](const MicroKernels& micro, int64_t depth, int64_t columns) {
      return Panels(micro, depth, columns).size();
    },
    [](const MicroKernels& micro, const AttentionOperand& b) {
      Panels(micro, b.depth, b.columns)
          .pack(b.matrix, b.row_stride, b.column_stride, {0, b.depth}, b.memory);
    },
    multiply_panels};

void multiply_in_place(const MicroKernels& micro, Source a, int64_t rows, const AttentionOperand& b,
                       IndexRange depth, IndexRange columns, Target y) {
  const float* first = b.matrix + depth.begin * b.row_stride + columns.begin * b.column_stride;
  const bool has_rows = b.column_stride == 1;
  const ThinProduct product{advanced(a, 0, depth.begin),
                            {first, has_rows ? b.row_stride : b.column_stride},
                            advanced(y, 0, columns.begin),
                            rows,
                            depth.size(),
                            columns.size()};
  (has_rows ? micro.thin_product : micro.thin_product_transposed)(product);
}

constexpr AttentionProducts kInPlace = {
    "few queries", [](const MicroKernels&, int64_t, int64_t) { return int64_t{0}; },
    [](const MicroKernels&, const AttentionOperand&) {}, multiply_in_place};

}  // namespace

Kernel TunedKernels::attention(const AttentionProblem& p, int threads) const {
  require_attention_user();
  const bool has_few =
      p.queries() == 1 || p.queries() * AttentionHeads(p).group_size() <= kMostQueriesInPlace;
  const bool reads_in_place = has_few && has_contiguous_axis(p.k) && has_contiguous_axis(p.v);
  return attention_by_blocks(micro_, p, reads_in_place ? kInPlace : kOnPanels, threads);
}

Kernel TunedKernels::rotary(const RotaryProblem& p) const {
  require_rotary_user();
  return rotary_with(p, p.interleaved ? micro_.rotate_neighbours : micro_.rotate_halves, "rotary");
}

}  // namespace wrenlite::dnn::cpu

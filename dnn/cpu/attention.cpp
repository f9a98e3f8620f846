// Attention on a few queries at a time, so that their scores never leave the cache.

#include "dnn/cpu/attention.h"

#include <cmath>
#include <numeric>

#include "dnn/core/attention_batches.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/gemm.h"
#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn::cpu {
namespace {

class FloatOperand final : public AttentionOperand {
 public:
  FloatOperand(const MicroKernels& micro, int64_t depth, int64_t columns)
      : panels_(micro, depth, columns) {}

  int64_t floats_needed() const override { return panels_.size(); }

  void pack(const float* matrix, int64_t row_stride, int64_t column_stride,
            float* memory) const override {
    panels_.pack(matrix, row_stride, column_stride, {0, panels_.depth()}, memory);
  }

  void multiply(Source a, int64_t rows, float* memory, Target y) const override {
    panels_.multiply({.matrix = a, .depth = panels_.depth()}, rows, memory, panels_.all(), {}, y);
  }

 private:
  Panels panels_;
};

}  // namespace

Kernel TunedKernels::attention(const AttentionProblem& p, int threads) const {
  require_attention_user();
  return tiled_attention(micro_, p, make_attention_operand<FloatOperand>, threads);
}

Kernel tiled_attention(const MicroKernels& micro, const AttentionProblem& p,
                       MakeAttentionOperand make_operand, int threads) {
  const int64_t queries = p.y.shape[p.y.shape.rank() - 2];
  const int64_t key_count = p.k.shape.back();
  const int64_t width = p.y.shape.back();
  const auto keys = make_operand(micro, p.q.shape.back(), key_count);
  const auto values = make_operand(micro, key_count, width);
  const int64_t score_pitch = round_up(key_count, micro.lanes);

  ScratchPlan scratch;
  const auto packed_keys = scratch.add<float>(keys->floats_needed(), threads);
  const auto packed_values = scratch.add<float>(values->floats_needed(), threads);
  const auto all_scores = scratch.add<float>(kQueriesPerBlock * score_pitch, threads);

  const AttentionBatches batches(p);
  const int64_t team = useful_threads(
      double(batches.count() * queries) * double(score_pitch) * double(p.q.shape.back() + width),
      threads);
  // Threads that share a head each pack its keys and values.
  const int64_t parts =
      batches.count() >= 4 * team ? 1 : std::min(queries, team / std::gcd(team, batches.count()));

  const auto run = [=, &micro](const Frame& frame) {
    for_each_task(frame, team > 1, batches.count() * parts, [&](int64_t task, int thread) {
      const AttentionBatches::Matrices at = batches.locate(frame, task / parts);
      float* k = packed_keys.in(frame, thread);
      float* v = packed_values.in(frame, thread);
      keys->pack(at.k, row_stride(p.k), p.k.strides.back(), k);
      values->pack(at.v, row_stride(p.v), p.v.strides.back(), v);

      const Target scores{all_scores.in(frame, thread), score_pitch};
      const IndexRange mine = part_of(queries, parts, task % parts);
      for (int64_t first = mine.begin; first < mine.end; first += kQueriesPerBlock) {
        const int64_t rows = std::min(kQueriesPerBlock, mine.end - first);
        keys->multiply(advanced(Source{at.q, row_stride(p.q)}, first), rows, k, scores);

        // The results are divided by the sums, which is less work than dividing the scores.
        std::array<float, kQueriesPerBlock> sums;
        micro.exponentiate_rows({scores.data, scores.pitch}, p.scale,
                                advanced(Source{at.mask, row_stride(p.mask)}, first), scores, rows,
                                key_count, sums.data());
        for (int64_t row = 0; p.zeroes_nan && row < rows; ++row) {
          if (!std::isnan(sums[row])) continue;
          std::fill_n(advanced(scores, row).data, key_count, 0.0F);
          sums[row] = 1;
        }
        for (int64_t row = 0; row < rows; ++row) sums[row] = 1 / sums[row];

        const Target y = advanced(Target{at.y, row_stride(p.y)}, first);
        values->multiply({scores.data, scores.pitch}, rows, v, y);
        micro.binary(BinaryFunction::mul, {{y.data, y.pitch}}, {{sums.data(), 1}, true}, y, rows,
                     width);
      }
    });
  };
  return {run, "tiled", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cpu

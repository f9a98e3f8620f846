// Attention on a few queries at a time, so that their scores never leave the cache.

#include <cmath>
#include <numeric>

#include "dnn/core/attention_batches.h"
#include "dnn/cpu/gemm.h"
#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn::cpu {
namespace {

constexpr int64_t kQueriesPerBlock = 24;

}  // namespace

Kernel TunedKernels::attention(const AttentionProblem& p, int threads) const {
  const int64_t queries = p.y.shape[p.y.shape.rank() - 2];
  const int64_t key_count = p.k.shape.back();
  const int64_t width = p.y.shape.back();
  const Panels keys(micro_, p.q.shape.back(), key_count);
  const Panels values(micro_, key_count, width);
  const int64_t score_pitch = round_up(key_count, micro_.lanes);

  ScratchPlan scratch;
  const auto packed_keys = scratch.add<float>(keys.size(), threads);
  const auto packed_values = scratch.add<float>(values.size(), threads);
  const auto all_scores = scratch.add<float>(kQueriesPerBlock * score_pitch, threads);

  const AttentionBatches batches(p);
  const int64_t team = useful_threads(
      double(batches.count() * queries) * double(keys.size() + values.size()), threads);
  // Threads that share a head each pack its keys and values.
  const int64_t parts =
      batches.count() >= 4 * team ? 1 : std::min(queries, team / std::gcd(team, batches.count()));

  const auto run = [=, &micro = micro_](const Frame& frame) {
    for_each_task(frame, team > 1, batches.count() * parts, [&](int64_t task, int thread) {
      const AttentionBatches::Matrices at = batches.locate(frame, task / parts);
      float* k = packed_keys.in(frame, thread);
      float* v = packed_values.in(frame, thread);
      keys.pack(at.k, row_stride(p.k), p.k.strides.back(), {0, keys.depth()}, k);
      values.pack(at.v, row_stride(p.v), p.v.strides.back(), {0, values.depth()}, v);

      const Target scores{all_scores.in(frame, thread), score_pitch};
      const IndexRange mine = part_of(queries, parts, task % parts);
      for (int64_t first = mine.begin; first < mine.end; first += kQueriesPerBlock) {
        const int64_t rows = std::min(kQueriesPerBlock, mine.end - first);
        keys.multiply(
            {.matrix = advanced(Source{at.q, row_stride(p.q)}, first), .depth = keys.depth()}, rows,
            k, keys.all(), {}, scores);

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
        values.multiply({.matrix = {scores.data, scores.pitch}, .depth = key_count}, rows, v,
                        values.all(), {}, y);
        micro.binary(BinaryFunction::mul, {{y.data, y.pitch}}, {{sums.data(), 1}, true}, y, rows,
                     width);
      }
    });
  };
  return {run, "tiled", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cpu

#pragma once

#include "dnn/core/attention.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {

inline constexpr int64_t kQueriesPerBlock = 24;

/// The right operand of one of attention's two products: a matrix {depth, columns}.
struct AttentionOperand {
  const float* matrix;
  int64_t row_stride;
  int64_t column_stride;
  int64_t depth;
  int64_t columns;
  /// The thread's own, for a packed form.
  float* memory;
};

/// One way to compute those products.
struct AttentionProducts {
  std::string_view algorithm;
  /// It never falls as the extents grow.
  int64_t (*floats_needed)(const MicroKernels& micro, int64_t depth, int64_t columns);
  void (*pack)(const MicroKernels& micro, const AttentionOperand& b);
  /// y = a * b over a part of the depth, which begins at an even index, for at least these columns
  /// and at most kQueriesPerBlock rows. a and y start at index 0.
  void (*multiply)(const MicroKernels& micro, Source a, int64_t rows, const AttentionOperand& b,
                   IndexRange depth, IndexRange columns, Target y);
};

Kernel attention_by_blocks(const MicroKernels& micro, const AttentionProblem& p,
                           const AttentionProducts& products, int threads);

}  // namespace wrenlite::dnn::cpu

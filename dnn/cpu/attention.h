#pragma once

#include <memory>

#include "dnn/core/fused.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {

inline constexpr int64_t kQueriesPerBlock = 24;

/// The right operand of one of attention's two products, in memory of the thread's own.
class AttentionOperand {
 public:
  virtual ~AttentionOperand() = default;

  virtual int64_t floats_needed() const = 0;
  virtual void pack(const float* matrix, int64_t row_stride, int64_t column_stride,
                    float* memory) const = 0;
  /// y = a * the matrix, for at most kQueriesPerBlock rows.
  virtual void multiply(Source a, int64_t rows, float* memory, Target y) const = 0;
};

/// For a matrix {depth, columns}.
using MakeAttentionOperand = std::shared_ptr<const AttentionOperand> (*)(const MicroKernels& micro,
                                                                         int64_t depth,
                                                                         int64_t columns);

template <class Operand>
std::shared_ptr<const AttentionOperand> make_attention_operand(const MicroKernels& micro,
                                                               int64_t depth, int64_t columns) {
  return std::make_shared<Operand>(micro, depth, columns);
}

Kernel tiled_attention(const MicroKernels& micro, const AttentionProblem& p,
                       MakeAttentionOperand make_operand, int threads);

}  // namespace wrenlite::dnn::cpu

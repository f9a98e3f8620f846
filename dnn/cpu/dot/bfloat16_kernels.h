#pragma once

#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn::cpu {

/// The tuned kernels, but attention and products with constant weights round both operands to
/// bfloat16 where that makes them faster. The processor must have the instruction set's bfloat16
/// dot product.
class BFloat16Kernels final : public TunedKernels {
 public:
  using TunedKernels::TunedKernels;

  Kernel conv(const ConvProblem& problem, int threads) const override;
  Kernel matmul(const MatMulProblem& problem, int threads) const override;
  Kernel attention(const AttentionProblem& problem, int threads) const override;
};

}  // namespace wrenlite::dnn::cpu

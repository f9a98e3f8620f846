#pragma once

#include "dnn/core/kernels.h"

namespace wrenlite::dnn {

/// Plain loops on one thread, summing floats in double precision: the oracle for every tuned
/// kernel, and the fallback for the types and processors that have none.
class ReferenceKernels : public Kernels {
 public:
  std::string_view name() const override { return "reference"; }

  Kernel conv(const ConvProblem& problem, int threads) const override;
  Kernel conv_transpose(const ConvProblem& problem, int threads) const override;
  Kernel matmul(const MatMulProblem& problem, int threads) const override;
  Kernel pool(const PoolProblem& problem) const override;
  Kernel recurrent(const RecurrentProblem& problem, int threads) const override;
  Kernel unary(const UnaryProblem& problem) const override;
  Kernel binary(const BinaryProblem& problem) const override;
  Kernel select(const SelectProblem& problem) const override;
  Kernel dropout(const DropoutProblem& problem) const override;
  Kernel copy(const CopyProblem& problem) const override;
  Kernel concat(const ConcatProblem& problem) const override;
  Kernel gather(const Picks& picks) const override;
  Kernel scatter(const ScatterProblem& problem) const override;
  Kernel nonzero(const NonZeroProblem& problem) const override;
  Kernel reduce(const ReduceProblem& problem) const override;
  Kernel softmax(const SoftmaxProblem& problem) const override;
  Kernel normalize(const NormalizeProblem& problem) const override;
  Kernel group_norm(const GroupNormProblem& problem) const override;
  Kernel resample(const ResampleProblem& problem) const override;
  Kernel cumsum(const CumSumProblem& problem) const override;
  Kernel arg_extreme(const ArgExtremeProblem& problem) const override;
  Kernel top_k(const TopKProblem& problem, int threads) const override;
  Kernel unsort(const UnsortProblem& problem) const override;
  Kernel attention(const AttentionProblem& problem, int threads) const override;
  Kernel rotary(const RotaryProblem& problem) const override;
  Kernel cache_write(const CacheWriteProblem& problem) const override;
  Kernel conv_chain(const ConvChainProblem& problem, int threads) const override;
  Kernel elementwise_chain(const ElementwiseChainProblem& problem) const override;
  const QuantizedKernels& quantized() const override;
  const ImageKernels& image() const override;
  const MathKernels& math() const override;
};

inline const Kernels& reference_kernels() {
  static const auto* const kernels = new ReferenceKernels;
  return *kernels;
}

/// Copies at once, for code outside a plan.
void copy_elements(const Layout& from, const void* source, const Layout& to, void* target);

}  // namespace wrenlite::dnn

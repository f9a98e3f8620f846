#pragma once

#include "dnn/core/image_kernels.h"
#include "dnn/device/device_kernels.h"

namespace wrenlite::dnn::cuda {

class Gpu;

class CudaImageKernels final : public ImageKernels {
 public:
  explicit CudaImageKernels(Gpu& gpu) : gpu_(gpu) {}

  Kernel resize(const ResizeProblem& problem, int threads) const override;

 private:
  Gpu& gpu_;
};

/// The kernels of one stream, at one precision.
class CudaKernels final : public DeviceKernels {
 public:
  CudaKernels(Gpu& gpu, Precision precision) : gpu_(gpu), precision_(precision), image_(gpu) {}

  std::string_view name() const override { return "cuda"; }
  Gpu& gpu() const { return gpu_; }
  Precision precision() const { return precision_; }

  Kernel conv(const ConvProblem& problem, int threads) const override;
  Kernel conv_transpose(const ConvProblem& problem, int threads) const override;
  Kernel matmul(const MatMulProblem& problem, int threads) const override;
  Kernel pool(const PoolProblem& problem) const override;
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
  Kernel resample(const ResampleProblem& problem) const override;
  Kernel cumsum(const CumSumProblem& problem) const override;
  Kernel arg_extreme(const ArgExtremeProblem& problem) const override;
  Kernel top_k(const TopKProblem& problem, int threads) const override;
  Kernel attention(const AttentionProblem& problem, int threads) const override;
  Kernel rotary(const RotaryProblem& problem) const override;
  Kernel cache_write(const CacheWriteProblem& problem) const override;
  Kernel elementwise_chain(const ElementwiseChainProblem& problem) const override;
  const ImageKernels& image() const override { return image_; }

 private:
  Gpu& gpu_;
  Precision precision_;
  CudaImageKernels image_;
};

}  // namespace wrenlite::dnn::cuda

#pragma once

#include "dnn/core/along_axis.h"
#include "dnn/core/elementwise.h"
#include "dnn/core/fused.h"
#include "dnn/core/kernel.h"
#include "dnn/core/matmul.h"
#include "dnn/core/window.h"

namespace wrenlite::dnn {

class ImageKernels;
class MathKernels;
class QuantizedKernels;

/// The kernel table: what a device or instruction set offers. Dispatch, tests and benchmarks all go
/// through it. Problems have been verified by the operators, and their outputs are never empty.
///
/// `threads` is the size of the pool that the kernel will be run with.
class Kernels {
 public:
  virtual ~Kernels() = default;

  /// As WRENLITE_ISA spells it.
  virtual std::string_view name() const = 0;

  virtual Kernel conv(const ConvProblem& problem, int threads) const = 0;
  virtual Kernel conv_transpose(const ConvProblem& problem, int threads) const = 0;
  virtual Kernel matmul(const MatMulProblem& problem, int threads) const = 0;
  virtual Kernel pool(const PoolProblem& problem) const = 0;
  virtual Kernel unary(const UnaryProblem& problem) const = 0;
  virtual Kernel binary(const BinaryProblem& problem) const = 0;
  virtual Kernel copy(const CopyProblem& problem) const = 0;
  virtual Kernel reduce(const ReduceProblem& problem) const = 0;
  virtual Kernel softmax(const SoftmaxProblem& problem) const = 0;
  virtual Kernel normalize(const NormalizeProblem& problem) const = 0;
  virtual Kernel resample(const ResampleProblem& problem) const = 0;

  virtual Kernel attention(const AttentionProblem& problem, int threads) const = 0;
  virtual Kernel conv_chain(const ConvChainProblem& problem, int threads) const = 0;
  virtual Kernel elementwise_chain(const ElementwiseChainProblem& problem) const = 0;

  virtual const QuantizedKernels& quantized() const = 0;
  /// By default these two are tables without kernels.
  virtual const ImageKernels& image() const;
  virtual const MathKernels& math() const;
};

}  // namespace wrenlite::dnn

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
struct ArgExtremeProblem;
struct AttentionProblem;
struct CacheWriteProblem;
struct ConcatProblem;
struct CumSumProblem;
struct DropoutProblem;
struct NonZeroProblem;
struct Picks;
struct RecurrentProblem;
struct RotaryProblem;
struct ScatterProblem;
struct SelectProblem;
struct TopKProblem;
struct UnsortProblem;

/// The kernel table: what a device or instruction set offers. Dispatch, tests and benchmarks all go
/// through it. Problems have been verified by the operators, and their outputs are never empty.
///
/// A table that has no kernel for a problem returns one without a `run`, and the node is then bound
/// on the CPU, whose tables have them all. `threads` is the size of the pool that will run it.
class Kernels {
 public:
  virtual ~Kernels() = default;

  /// As WRENLITE_ISA spells it.
  virtual std::string_view name() const = 0;

  virtual Kernel conv(const ConvProblem&, int /*threads*/) const { return {}; }
  virtual Kernel conv_transpose(const ConvProblem&, int /*threads*/) const { return {}; }
  virtual Kernel matmul(const MatMulProblem&, int /*threads*/) const { return {}; }
  virtual Kernel pool(const PoolProblem&) const { return {}; }
  virtual Kernel recurrent(const RecurrentProblem&, int /*threads*/) const { return {}; }

  virtual Kernel unary(const UnaryProblem&) const { return {}; }
  virtual Kernel binary(const BinaryProblem&) const { return {}; }
  virtual Kernel select(const SelectProblem&) const { return {}; }
  virtual Kernel dropout(const DropoutProblem&) const { return {}; }

  virtual Kernel copy(const CopyProblem&) const { return {}; }
  virtual Kernel concat(const ConcatProblem&) const { return {}; }
  virtual Kernel gather(const Picks&) const { return {}; }
  virtual Kernel scatter(const ScatterProblem&) const { return {}; }
  virtual Kernel nonzero(const NonZeroProblem&) const { return {}; }

  virtual Kernel reduce(const ReduceProblem&) const { return {}; }
  virtual Kernel softmax(const SoftmaxProblem&) const { return {}; }
  virtual Kernel normalize(const NormalizeProblem&) const { return {}; }
  virtual Kernel group_norm(const GroupNormProblem&) const { return {}; }
  virtual Kernel resample(const ResampleProblem&) const { return {}; }
  virtual Kernel cumsum(const CumSumProblem&) const { return {}; }
  virtual Kernel arg_extreme(const ArgExtremeProblem&) const { return {}; }
  virtual Kernel top_k(const TopKProblem&, int /*threads*/) const { return {}; }
  virtual Kernel unsort(const UnsortProblem&) const { return {}; }

  virtual Kernel attention(const AttentionProblem&, int /*threads*/) const { return {}; }
  virtual Kernel rotary(const RotaryProblem&) const { return {}; }
  virtual Kernel cache_write(const CacheWriteProblem&) const { return {}; }

  virtual Kernel conv_chain(const ConvChainProblem&, int /*threads*/) const { return {}; }
  virtual Kernel elementwise_chain(const ElementwiseChainProblem&) const { return {}; }

  virtual const QuantizedKernels& quantized() const;
  virtual const ImageKernels& image() const;
  virtual const MathKernels& math() const;
};

}  // namespace wrenlite::dnn

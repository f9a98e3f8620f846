#pragma once

#include "dnn/core/kernel.h"

namespace wrenlite::dnn {

struct IntegerProductProblem;
struct LookupProblem;
struct QuantizeProblem;
struct QuantizedBinaryProblem;
struct WeightOnlyProblem;

/// The part of the kernel table that reads or writes quantised integers.
class QuantizedKernels {
 public:
  virtual ~QuantizedKernels() = default;

  virtual Kernel quantize(const QuantizeProblem& problem) const = 0;
  virtual Kernel dequantize(const QuantizeProblem& problem) const = 0;
  virtual Kernel integer_product(const IntegerProductProblem& problem, int threads) const = 0;
  virtual Kernel binary(const QuantizedBinaryProblem& problem) const = 0;
  virtual Kernel lookup(const LookupProblem& problem) const = 0;
  virtual Kernel weight_only_matmul(const WeightOnlyProblem& problem, int threads) const = 0;
};

}  // namespace wrenlite::dnn

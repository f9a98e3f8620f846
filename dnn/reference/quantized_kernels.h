#pragma once

#include "dnn/core/quantized_kernels.h"

namespace wrenlite::dnn {

/// The results of a ByteRangeProblem, from the extremes of its floats and 0.
void write_byte_range(float lowest, float highest, const Frame& frame);

class ReferenceQuantizedKernels : public QuantizedKernels {
 public:
  Kernel byte_range(const ByteRangeProblem& problem) const override;
  Kernel quantize(const QuantizeProblem& problem) const override;
  Kernel dequantize(const QuantizeProblem& problem) const override;
  Kernel integer_product(const IntegerProductProblem& problem, int threads) const override;
  Kernel integer_products(const IntegerProductBatch& batch, int threads) const override;
  Kernel binary(const QuantizedBinaryProblem& problem) const override;
  Kernel byte_mean(const ByteMeanProblem& problem) const override;
  Kernel lookup(const LookupProblem& problem) const override;
  Kernel unpack_bits(const UnpackBitsProblem& problem) const override;
  Kernel weight_only_matmul(const WeightOnlyProblem& problem, int threads) const override;
  Kernel weight_only_gather(const WeightOnlyGatherProblem& problem) const override;
};

}  // namespace wrenlite::dnn

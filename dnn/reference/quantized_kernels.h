#pragma once

#include "dnn/core/quantized_kernels.h"

namespace wrenlite::dnn {

class ReferenceQuantizedKernels : public QuantizedKernels {
 public:
  Kernel quantize(const QuantizeProblem& problem) const override;
  Kernel dequantize(const QuantizeProblem& problem) const override;
  Kernel integer_product(const IntegerProductProblem& problem, int threads) const override;
  Kernel integer_products(const IntegerProductBatch& batch, int threads) const override;
  Kernel binary(const QuantizedBinaryProblem& problem) const override;
  Kernel lookup(const LookupProblem& problem) const override;
  Kernel unpack_bits(const UnpackBitsProblem& problem) const override;
  Kernel weight_only_matmul(const WeightOnlyProblem& problem, int threads) const override;
  Kernel weight_only_gather(const WeightOnlyGatherProblem& problem) const override;
};

}  // namespace wrenlite::dnn

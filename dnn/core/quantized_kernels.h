#pragma once

#include "dnn/core/kernel.h"

namespace wrenlite::dnn {

struct ByteMeanProblem;
struct ByteRangeProblem;
struct IntegerProductBatch;
struct IntegerProductProblem;
struct LookupProblem;
struct QuantizeProblem;
struct QuantizedBinaryProblem;
struct UnpackBitsProblem;
struct WeightOnlyGatherProblem;
struct WeightOnlyProblem;

/// The part of the kernel table that reads or writes quantised integers.
class QuantizedKernels {
 public:
  virtual ~QuantizedKernels() = default;

  virtual Kernel byte_range(const ByteRangeProblem&) const { return {}; }
  virtual Kernel quantize(const QuantizeProblem&) const { return {}; }
  virtual Kernel dequantize(const QuantizeProblem&) const { return {}; }
  virtual Kernel integer_product(const IntegerProductProblem&, int /*threads*/) const { return {}; }
  virtual Kernel integer_products(const IntegerProductBatch&, int /*threads*/) const { return {}; }
  virtual Kernel binary(const QuantizedBinaryProblem&) const { return {}; }
  virtual Kernel byte_mean(const ByteMeanProblem&) const { return {}; }
  virtual Kernel lookup(const LookupProblem&) const { return {}; }
  virtual Kernel unpack_bits(const UnpackBitsProblem&) const { return {}; }
  virtual Kernel weight_only_matmul(const WeightOnlyProblem&, int /*threads*/) const { return {}; }
  virtual Kernel weight_only_gather(const WeightOnlyGatherProblem&) const { return {}; }
};

}  // namespace wrenlite::dnn

#pragma once

#include "dnn/core/kernel.h"

namespace wrenlite::dnn {

struct QuantizeProblem;

/// The part of the kernel table that reads or writes quantised integers.
class QuantizedKernels {
 public:
  virtual ~QuantizedKernels() = default;

  virtual Kernel quantize(const QuantizeProblem& problem) const = 0;
  virtual Kernel dequantize(const QuantizeProblem& problem) const = 0;
};

}  // namespace wrenlite::dnn

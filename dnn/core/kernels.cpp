#include "dnn/core/kernels.h"

#include "dnn/core/quantized_kernels.h"

namespace wrenlite::dnn {

const QuantizedKernels& Kernels::quantized() const {
  static const auto* const none = new QuantizedKernels;
  return *none;
}

}  // namespace wrenlite::dnn

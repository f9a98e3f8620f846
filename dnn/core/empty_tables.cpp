// What a kernel table offers for a family that it does not override.

#include "dnn/core/image_kernels.h"
#include "dnn/core/kernels.h"
#include "dnn/core/math_kernels.h"
#include "dnn/core/quantized_kernels.h"

namespace wrenlite::dnn {

const QuantizedKernels& Kernels::quantized() const {
  static const auto* const kernels = new QuantizedKernels;
  return *kernels;
}

const ImageKernels& Kernels::image() const {
  static const auto* const kernels = new ImageKernels;
  return *kernels;
}

const MathKernels& Kernels::math() const {
  static const auto* const kernels = new MathKernels;
  return *kernels;
}

}  // namespace wrenlite::dnn

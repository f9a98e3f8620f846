#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"
#include "dnn/reference/kernels.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {

const ImageKernels& ReferenceKernels::image() const {
  require_image_table_user();
  static const auto* const kernels = new ReferenceImageKernels;
  return *kernels;
}

const MathKernels& ReferenceKernels::math() const {
  require_math_table_user();
  static const auto* const kernels = new ReferenceMathKernels;
  return *kernels;
}

}  // namespace wrenlite::dnn

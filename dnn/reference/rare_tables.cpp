// A build for particular models drops a whole table unless it keeps an operator that uses it. So
// each list here has every operator that the entries of its table name.

#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"
#include "dnn/reference/kernels.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {

const ImageKernels& ReferenceKernels::image() const {
  require_any_operator<"DeformConv", "DeformableRegionPool", "GridSample", "MaxPoolIndices",
                       "NmsKeep", "NonMaxSuppression", "RegionPool", "Remap", "RoiAlign",
                       "StackedDeformConv", "Warp">();
  static const auto* const kernels = new ReferenceImageKernels;
  return *kernels;
}

const MathKernels& ReferenceKernels::math() const {
  require_any_operator<"AssertWithin", "ComplexFft", "Determinant", "Dft", "InverseErf",
                       "MatrixInverse", "Random", "RandomDraw", "Svd", "Unique">();
  static const auto* const kernels = new ReferenceMathKernels;
  return *kernels;
}

}  // namespace wrenlite::dnn

#pragma once

#include "dnn/core/quantized.h"

namespace wrenlite::dnn {

/// Matrix products that each have weights of their own. The layouts hold the operands' batch axes
/// alone, and broadcast to y's. Frame: as for one product.
struct IntegerProductBatch {
  IntegerProductProblem product;
  Layout x;
  Layout weights;
  Layout residual;
  Layout y;
};

}  // namespace wrenlite::dnn

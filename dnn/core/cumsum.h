#pragma once

#include "dnn/core/layout.h"

namespace wrenlite::dnn {

/// Running sums or products along the middle axis, for floats and integers of 32 or 64 bits.
/// Frame: x -> y, which is other memory.
struct CumSumProblem {
  DType dtype = DType::f32;
  AxisSplit split;
  /// Whether each sum leaves out its own element.
  bool exclusive = false;
  bool reverse = false;
  bool multiplies = false;
};

}  // namespace wrenlite::dnn

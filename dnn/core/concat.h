#pragma once

#include "dnn/core/kernels.h"

namespace wrenlite::dnn {

/// Frame: the parts -> y. A part may already lie at its place in y.
struct ConcatProblem {
  PooledVector<Layout> parts;
  int axis = 0;
  Layout y;
};

/// Copies each part with the table's own copy(), so it serves every device.
Kernel concat_by_copies(const Kernels& kernels, const ConcatProblem& problem);

}  // namespace wrenlite::dnn

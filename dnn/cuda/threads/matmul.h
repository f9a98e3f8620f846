#pragma once

#include "dnn/cuda/threads/functions.h"
#include "dnn/cuda/threads/walk.h"

namespace wrenlite::dnn::cuda {

/// A matrix product that cuBLASLt does not take, with a thread per element of the result.
struct DirectMatMul {
  /// Over y, the row of a, the column of b and the residual.
  Walk walk;
  /// Over y and the bias.
  Walk columns;
  int32_t depth;
  int32_t b_step;
  Epilogue epilogue;
  float* y;
  const float* a;
  const float* b;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    float sum = 0;
    for (int32_t k = 0; k < depth; ++k) sum += a[at[1] + k] * b[at[2] + k * b_step];
    y[at[0]] = epilogue(sum, columns.at(thread)[1], at[3]);
  }
};

}  // namespace wrenlite::dnn::cuda

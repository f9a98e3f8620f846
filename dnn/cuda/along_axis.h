#pragma once

#include "dnn/cuda/gpu.h"

namespace wrenlite::dnn::cuda {

/// CumSum of any type, bool included, into another.
Kernel running_sums(Gpu& gpu, const CumSumProblem& problem, DType result);

}  // namespace wrenlite::dnn::cuda

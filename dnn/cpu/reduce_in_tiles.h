#pragma once

#include "dnn/core/kernel.h"
#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// For any type, and for lines too short to fill a vector. The length is not 0. It gives a kernel
/// with no `run` for what is left to the reference.
Kernel reduce_in_tiles(const MicroKernels& micro, const ReduceProblem& problem);

}  // namespace wrenlite::dnn::cpu

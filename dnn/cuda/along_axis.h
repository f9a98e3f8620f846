#pragma once

#include "dnn/cuda/gpu.h"

namespace wrenlite::dnn::cuda {

/// Frame: a bool mask -> for each element, the uint32 count of those set up to and including it.
Kernel running_counts(Gpu& gpu, int64_t elements);

}  // namespace wrenlite::dnn::cuda

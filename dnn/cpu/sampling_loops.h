#pragma once

#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// Resizing, sampling and indexing.
struct SamplingLoops {};

}  // namespace wrenlite::dnn::cpu

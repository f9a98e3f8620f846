#pragma once

#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// Reductions and normalisations.
struct AxisLoops {};

}  // namespace wrenlite::dnn::cpu

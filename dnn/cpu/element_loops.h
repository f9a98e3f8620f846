#pragma once

#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// Element-wise functions, casts and copies, in every type.
struct ElementLoops {};

}  // namespace wrenlite::dnn::cpu

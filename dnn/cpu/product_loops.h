#pragma once

#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// Recurrent cells, and products that the float32 tile does not suit.
struct ProductLoops {};

}  // namespace wrenlite::dnn::cpu

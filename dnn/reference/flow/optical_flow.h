#pragma once

#include "dnn/core/image_kernels.h"
#include "dnn/reference/flow/loops.h"

namespace wrenlite::dnn {

/// The one algorithm of every table, over that table's inner loops.
Kernel optical_flow_with(const OpticalFlowProblem& problem, int threads, const FlowLoops& loops,
                         std::string_view algorithm);

}  // namespace wrenlite::dnn

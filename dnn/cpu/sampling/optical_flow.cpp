#include "dnn/reference/flow/optical_flow.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/tables.h"

namespace wrenlite::dnn::cpu {

Kernel TunedImageKernels::optical_flow(const OpticalFlowProblem& problem, int threads) const {
  require_selected<"operator", "OpticalFlow">();
  return optical_flow_with(problem, threads, *micro_.sampling->flow, "inverse search");
}

}  // namespace wrenlite::dnn::cpu

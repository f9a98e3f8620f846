#include <cstring>

#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {

Kernel ReferenceMathKernels::assert_within(const AssertWithinProblem& problem) const {
  require_selected<"operator", "AssertWithin">();
  return {[problem](const Frame& frame) {
    const float error = *frame.in<float>(1);
    require(error >= 0 && error <= problem.tolerance,
            "a result differs from its expected value by {}, but only {} is allowed", error,
            problem.tolerance);
    std::memcpy(frame.outputs[0], frame.inputs[0], problem.x_bytes);
  }};
}

}  // namespace wrenlite::dnn

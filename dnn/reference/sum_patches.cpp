#include <algorithm>

#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"
#include "dnn/reference/taps.h"

namespace wrenlite::dnn {

Kernel ReferenceImageKernels::sum_patches(const SumPatchesProblem& problem) const {
  require_selected<"operator", "Col2Im">();
  return {[problem](const Frame& frame) {
    const Window& window = problem.window;
    const int64_t positions = window.output_pixels();
    std::fill_n(frame.out<float>(0), problem.planes * window.input_pixels(), 0);
    // From the last position, so that each pixel gets its terms in the order of their taps.
    for (int64_t i = problem.planes * positions - 1; i >= 0; --i) {
      const float* patch =
          frame.in<float>(0) + i / positions * window.taps() * positions + i % positions;
      for_each_tap(window, locate_output(window, i), false, [&](int64_t tap, int64_t pixel) {
        frame.out<float>(0)[pixel] += patch[tap * positions];
      });
    }
  }};
}

}  // namespace wrenlite::dnn

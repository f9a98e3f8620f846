#include <cmath>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"

namespace wrenlite::dnn {
namespace {

/// The index within one channel of the first largest element under an output pixel's window.
template <class T>
int64_t find_largest(const Window& window, const T* x, int64_t pixel, bool column_major) {
  const auto& [depth, height, width] = window;
  const int64_t oz = pixel / width.output / height.output;
  const int64_t oy = pixel / width.output % height.output;
  const int64_t ox = pixel % width.output;
  const IndexRange planes = depth.taps_inside(oz);
  const IndexRange rows = height.taps_inside(oy);
  const IndexRange columns = width.taps_inside(ox);
  const T* best = nullptr;
  int64_t index = 0;
  for (int64_t kz = planes.begin; kz < planes.end; ++kz) {
    for (int64_t ky = rows.begin; ky < rows.end; ++ky) {
      for (int64_t kx = columns.begin; kx < columns.end; ++kx) {
        const int64_t z = depth.source(oz, kz);
        const int64_t y = height.source(oy, ky);
        const int64_t column = width.source(ox, kx);
        const T* element = x + (z * height.input + y) * width.input + column;
        if (best != nullptr && (*element <= *best || std::isnan(*best))) continue;
        best = element;
        index = column_major ? (column * height.input + y) * depth.input + z : element - x;
      }
    }
  }
  return index;
}

}  // namespace

Kernel ReferenceImageKernels::max_pool_indices(const MaxPoolIndicesProblem& problem,
                                               int /*threads*/) const {
  require_selected<"operator", "MaxPoolIndices">();
  return {[problem](const Frame& frame) {
    const int64_t pixels = problem.window.output_pixels();
    for (int64_t i = 0; i < problem.planes * pixels; ++i) {
      checkpoint();
      const int64_t first = i / pixels * problem.window.input_pixels();
      const auto find = [&](const auto* x) {
        return first + find_largest(problem.window, x + first, i % pixels, problem.column_major);
      };
      frame.out<int64_t>(0)[i] =
          problem.dtype == DType::f32 ? find(frame.in<float>(0)) : find(frame.in<double>(0));
    }
  }};
}

}  // namespace wrenlite::dnn

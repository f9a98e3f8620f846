#include <cmath>
#include <numbers>

#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {
namespace {

/// Newton's method on log(erfc(y)), which is concave: from above the root it cannot overshoot.
double erfc_inverse(double x) {
  if (x > 1) return -erfc_inverse(2 - x);
  double y = std::sqrt(-std::log(x));
  constexpr int kSteps = 5;
  for (int step = 0; step < kSteps && std::isfinite(y); ++step) {
    const double tail = std::erfc(y);
    y += std::log(tail / x) * tail * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi);
  }
  return y;
}

double erf_inverse(double x) {
  // 1 - x would round away most of a tiny x, and there erf is a straight line.
  constexpr double kLinearBelow = 1e-4;
  if (std::abs(x) < kLinearBelow) return x / (2 * std::numbers::inv_sqrtpi);
  return erfc_inverse(1 - x);
}

}  // namespace

Kernel ReferenceMathKernels::inverse_erf(const InverseErfProblem& problem) const {
  require_selected<"operator", "InverseErf">();
  return {[invert = problem.complementary ? erfc_inverse : erf_inverse,
           size = problem.size](const Frame& frame) {
    for (int64_t i = 0; i < size; ++i) {
      frame.out<float>(0)[i] = static_cast<float>(invert(frame.in<float>(0)[i]));
    }
  }};
}

}  // namespace wrenlite::dnn

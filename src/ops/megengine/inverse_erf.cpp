#include "ops/megengine/inverse_erf.h"

#include <cmath>
#include <numbers>

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// Newton's method on log(erfc(y)), which is concave: from above the root it cannot overshoot.
double inverse_erfc(double x) {
  if (x > 1) return -inverse_erfc(2 - x);
  double y = std::sqrt(-std::log(x));
  constexpr int kSteps = 5;
  for (int step = 0; step < kSteps && std::isfinite(y); ++step) {
    const double tail = std::erfc(y);
    y += std::log(tail / x) * tail * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi);
  }
  return y;
}

double inverse_erf(double x) {
  // 1 - x would round away most of a tiny x, and there erf is a straight line.
  constexpr double kLinearBelow = 1e-4;
  if (std::abs(x) < kLinearBelow) return x / (2 * std::numbers::inv_sqrtpi);
  return inverse_erfc(1 - x);
}

}  // namespace

std::vector<Var> InverseErf::expand(const ExpandContext& context) const {
  return widen_half_floats(context, *this);
}

void InverseErf::infer(InferContext& context) const {
  context.set_output(0, context.input(0, DType::f32));
}

dnn::Kernel InverseErf::bind(const BindContext& context) const {
  return {[invert = complementary ? inverse_erfc : inverse_erf,
           size = context.input(0).shape.product()](const dnn::Frame& frame) {
    for (int64_t i = 0; i < size; ++i) {
      frame.out<float>(0)[i] = static_cast<float>(invert(frame.in<float>(0)[i]));
    }
  }};
}

}  // namespace wrenlite::ops

#include <cmath>
#include <numbers>
#include <numeric>

#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"
#include "dnn/reference/xoroshiro.h"

namespace wrenlite::dnn {
namespace {

/// Box and Muller's transform, which makes two numbers at a time.
void fill_normal(Xoroshiro& random, std::span<float> y) {
  for (size_t i = 0; i < y.size(); i += 2) {
    const float radius = std::sqrt(-2 * std::log(random.uniform()));
    const auto angle = static_cast<float>(2 * std::numbers::pi * random.uniform());
    y[i] = radius * std::cos(angle);
    if (i + 1 < y.size()) y[i + 1] = radius * std::sin(angle);
  }
}

void fill_permutation(Xoroshiro& random, std::span<int32_t> y) {
  std::iota(y.begin(), y.end(), 0);
  for (size_t count = y.size(); count > 1; --count) {
    std::swap(y[count - 1], y[(random.next() & INT64_MAX) % count]);
  }
}

// The rejection loops below would never end for parameters that are not finite.

/// Marsaglia and Tsang, "A simple method for generating gamma variables".
float draw_gamma(Xoroshiro& random, float shape) {
  if (!std::isfinite(shape)) return NAN;
  if (shape <= 0) return 0;
  if (shape < 1) {
    const float boosted = draw_gamma(random, shape + 1);
    return boosted * std::pow(random.uniform(), 1 / shape);
  }
  const double d = shape - 1.0 / 3;
  while (true) {
    float x = 0;
    fill_normal(random, {&x, 1});
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(random.uniform()) < x * x / 2 + d * (1 - v + std::log(v))) return d * v;
  }
}

/// Jöhnk's method for small parameters, in logarithms so that nothing underflows.
float draw_beta(Xoroshiro& random, float a, float b) {
  if (!(a > 0 && b > 0)) return NAN;
  if (a >= 1 || b >= 1) {
    const float x = draw_gamma(random, a);
    return x / (x + draw_gamma(random, b));
  }
  while (true) {
    const double x = std::log(double{random.uniform()}) / a;
    const double y = std::log(double{random.uniform()}) / b;
    if (std::exp(x) + std::exp(y) < 1) return 1 / (1 + std::exp(y - x));
  }
}

/// By Stirling's series, right to 1e-14. std::lgamma() writes to a global, and so races.
double log_factorial(double k) {
  double shift = 1;
  while (k < 16) shift *= ++k;
  const double square = k * k;
  const double tail =
      (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - 1.0 / 1680 / square) / square) / square) / k;
  return k * std::log(k) - k + std::log(std::sqrt(2 * std::numbers::pi * k) / shift) + tail;
}

/// Knuth's product for small rates; else Hörmann's transformed rejection, PTRS.
float draw_poisson(Xoroshiro& random, double rate) {
  if (!std::isfinite(rate) || rate < 0) return NAN;
  if (rate == 0) return 0;
  if (rate < 10) {
    float count = 0;
    for (double product = random.uniform(); product > std::exp(-rate); ++count)
      product *= random.uniform();
    return count;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = 0.02483 * b - 0.059;
  while (true) {
    const double u = random.uniform() - 0.5;
    const double v = random.uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v < 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(v * hat) <= k * std::log(rate) - rate - log_factorial(k)) return k;
  }
}

}  // namespace

Kernel ReferenceMathKernels::random(const RandomProblem& problem) const {
  require_selected<"operator", "Random">();
  return {[problem](const Frame& frame) {
    const auto uniform = [&engine = *problem.engine] { return engine.uniform(); };
    for (float& y : std::span(frame.out<float>(0), problem.size)) {
      y = uniform();
      if (problem.normal)
        y = std::sqrt(-2 * std::log(1 - y)) * std::cos(2 * std::numbers::pi_v<float> * uniform());
    }
  }};
}

Kernel ReferenceMathKernels::random_draw(const RandomDrawProblem& problem) const {
  require_selected<"operator", "RandomDraw">();
  return {[kind = problem.distribution, engine = problem.engine,
           size = problem.size](const Frame& frame) {
    using enum Distribution;
    if (kind == permutation)
      return fill_permutation(*engine, std::span(frame.out<int32_t>(0), size));
    const std::span y(frame.out<float>(0), size);
    if (kind == normal) return fill_normal(*engine, y);
    for (int64_t i = 0; i < size; ++i) {
      const auto parameter = [&](size_t index) { return frame.in<float>(index)[i]; };
      if (kind == uniform) y[i] = engine->uniform();
      if (kind == gamma) y[i] = draw_gamma(*engine, parameter(0)) * parameter(1);
      if (kind == beta) y[i] = draw_beta(*engine, parameter(0), parameter(1));
      if (kind == poisson) y[i] = draw_poisson(*engine, parameter(0));
    }
  }};
}

}  // namespace wrenlite::dnn

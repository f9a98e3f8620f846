#include <algorithm>
#include <array>
#include <numbers>

#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/tables.h"

namespace wrenlite::dnn::cpu {
namespace {

/// The Box-Muller transform of the reference, with vector functions.
void draw_normal(const MicroKernels& micro, MersenneTwister& engine, std::span<float> y) {
  constexpr int64_t kBlock = 512;
  std::array<float, kBlock> angles;
  for (int64_t first = 0; first < std::ssize(y); first += kBlock) {
    const int64_t count = std::min(kBlock, std::ssize(y) - first);
    float* radii = &y[first];
    for (int64_t i = 0; i < count; ++i) {
      radii[i] = 1 - engine.uniform();
      angles[i] = 2 * std::numbers::pi_v<float> * engine.uniform();
    }
    const auto apply = [&](UnaryFunction function, float* values) {
      micro.unary({function}, {values, count}, {values, count}, 1, count);
    };
    const auto scale_radii = [&](BinarySource factors) {
      micro.binary(BinaryFunction::mul, {{radii, count}}, factors, {radii, count}, 1, count);
    };
    constexpr float kMinusTwo = -2;
    apply(UnaryFunction::log, radii);
    scale_radii({{&kMinusTwo, 0}, true});
    apply(UnaryFunction::sqrt, radii);
    apply(UnaryFunction::cos, angles.data());
    scale_radii({{angles.data(), count}});
  }
}

}  // namespace

Kernel TunedMathKernels::random(const RandomProblem& p) const {
  require_selected<"operator", "Random">();
  if (!p.normal) return ReferenceMathKernels::random(p);
  const auto run = [p, &micro = micro_](const Frame& frame) {
    draw_normal(micro, *p.engine, std::span(frame.out<float>(0), p.size));
  };
  return {run, "vector"};
}

}  // namespace wrenlite::dnn::cpu

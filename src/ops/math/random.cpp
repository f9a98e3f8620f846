#include "ops/math/random.h"

#include <cmath>
#include <numbers>
#include <random>

#include "ops/operator_kit.h"

namespace wrenlite::ops {

void Random::infer(InferContext& context) const {
  context.set_output(0, {DType::f32, context.dims(0)});
}

dnn::Kernel Random::bind(const BindContext& context) const {
  const auto engine = context.state<std::mt19937_64>(seed ? *seed : std::random_device()());
  return {[engine, is_normal = normal,
           size = context.output(0).shape.product()](const dnn::Frame& frame) {
    // The standard library's distributions give different numbers on each platform.
    const auto uniform = [&] { return static_cast<float>((*engine)() >> 40) * 0x1p-24F; };
    for (float& y : std::span(frame.out<float>(0), size)) {
      y = uniform();
      if (is_normal)
        y = std::sqrt(-2 * std::log(1 - y)) * std::cos(2 * std::numbers::pi_v<float> * uniform());
    }
  }};
}

}  // namespace wrenlite::ops

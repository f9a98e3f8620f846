#include "ops/math/random.h"

#include <atomic>
#include <random>

#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

namespace {

std::atomic<bool> has_process_seed = false;
std::atomic<uint64_t> next_seed = 0;

}  // namespace

void seed_random_operators(uint32_t seed) {
  // The low half counts generators, so that neighbouring seeds share none.
  next_seed = uint64_t{seed} << 32;
  has_process_seed = true;
}

void Random::infer(InferContext& context) const {
  context.set_output(0, {DType::f32, context.dims(0)});
}

dnn::Kernel Random::bind(const BindContext& context) const {
  const uint64_t own_seed = seed ? *seed : has_process_seed ? next_seed++ : std::random_device()();
  const auto engine = context.state<dnn::MersenneTwister>(own_seed);
  return context.kernels().math().random({context.output(0).shape.product(), normal, engine});
}

}  // namespace wrenlite::ops

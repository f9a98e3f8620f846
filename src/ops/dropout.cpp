#include "ops/dropout.h"

#include <bit>

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// Blackman and Vigna's xoroshiro128+ with its first constants, seeded by SplitMix64.
class Xoroshiro {
 public:
  explicit Xoroshiro(uint64_t seed) : low_(split_mix(seed, 1)), high_(split_mix(seed, 2)) {}

  /// In (0, 1].
  float uniform() {
    const uint64_t bits = low_ + high_;
    high_ ^= low_;
    low_ = std::rotl(low_, 55) ^ high_ ^ (high_ << 14);
    high_ = std::rotl(high_, 36);
    return 1 - static_cast<float>(bits >> 41) * 0x1p-23F;
  }

 private:
  static uint64_t split_mix(uint64_t seed, uint64_t draw) {
    uint64_t z = seed + draw * 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  uint64_t low_;
  uint64_t high_;
};

void verify(float probability, DType dtype) {
  require(probability >= 0 && probability < 1, "the probability {} is outside [0, 1)", probability);
  require(is_float(dtype), "expected floats, got {}", dtype);
}

template <class T>
void drop(const dnn::Frame& frame, int64_t count, float probability, Xoroshiro& random) {
  if constexpr (is_float(dtype_of<T>)) {
    auto* mask = frame.out<uint8_t>(1);
    for (int64_t i = 0; i < count; ++i) {
      const bool kept = random.uniform() >= probability;
      frame.out<T>(0)[i] = T(kept ? frame.in<T>(0)[i] / (1 - probability) : 0);
      if (mask != nullptr) mask[i] = kept ? 1 : 0;
    }
  }
}

}  // namespace

void Dropout::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  verify(probability, x.dtype);
  context.set_output(0, x);
  context.set_output(1, {DType::u8, x.shape});
}

dnn::Kernel Dropout::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const auto run = visit_dtype(x.dtype, []<class T>() { return &drop<T>; });
  const auto random = context.state<Xoroshiro>(seed);
  return {[run, random, count = x.shape.product(), chance = probability](const dnn::Frame& frame) {
    run(frame, count, chance, *random);
  }};
}

std::vector<Var> DropoutBackward::expand(const ExpandContext& context) const {
  const Var gradient = context.input(0);
  verify(probability, gradient.dtype());
  const Var kept = cast(reshape(context.input(1), gradient.shape()), DType::boolean);
  return {where(kept, gradient / (1 - probability), scalar_like(gradient, 0))};
}

}  // namespace wrenlite::ops

#include "dnn/core/mersenne_twister.h"

#include <random>

namespace wrenlite::dnn {

using Mt64 = std::mt19937_64;

MersenneTwister::MersenneTwister(uint64_t seed) : state_{seed} {
  for (int64_t i = 1; i < kWords; ++i)
    state_[i] = Mt64::initialization_multiplier * (state_[i - 1] ^ state_[i - 1] >> 62) + i;
}

void MersenneTwister::refill() {
  static_assert(kWords == Mt64::state_size);
  constexpr int64_t kShift = Mt64::shift_size;
  const auto twist = [&](int64_t i, int64_t next, int64_t distant) {
    constexpr uint64_t kLower = (uint64_t{1} << Mt64::mask_bits) - 1;
    const uint64_t joined = (state_[i] & ~kLower) | (state_[next] & kLower);
    state_[i] = state_[distant] ^ joined >> 1 ^ (-(joined & 1) & Mt64::xor_mask);
  };
  // Both loops have an even count, so that the compiler vectorises them.
  for (int64_t i = 0; i < kWords - kShift; ++i) twist(i, i + 1, i + kShift);
  for (int64_t i = kWords - kShift; i < kWords - 2; ++i) twist(i, i + 1, i + kShift - kWords);
  twist(kWords - 2, kWords - 1, kShift - 2);
  twist(kWords - 1, 0, kShift - 1);
  for (int64_t i = 0; i < kWords; ++i) {
    uint64_t word = state_[i];
    word ^= word >> Mt64::tempering_u & Mt64::tempering_d;
    word ^= word << Mt64::tempering_s & Mt64::tempering_b;
    word ^= word << Mt64::tempering_t & Mt64::tempering_c;
    // The last step of tempering changes only lower bits.
    uniforms_[i] = static_cast<float>(static_cast<int32_t>(word >> 40)) * 0x1p-24F;
  }
  next_ = 0;
}

}  // namespace wrenlite::dnn

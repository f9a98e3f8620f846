#pragma once

#include "dnn/cuda/threads/elements.h"
#include "dnn/reference/xoroshiro.h"

namespace wrenlite::dnn::cuda {

/// A linear map of a generator's state, as the image of each of its bits.
struct StateMap {
  static constexpr int kBits = 128;

  std::array<std::array<uint64_t, 2>, kBits> images;

  constexpr Xoroshiro operator()(const Xoroshiro& state) const {
    Xoroshiro result(0, 0);
    for (int bit = 0; bit < kBits; ++bit) {
      const uint64_t mask = 0 - ((bit < 64 ? state.low : state.high) >> (bit % 64) & 1);
      result.low ^= images[bit][0] & mask;
      result.high ^= images[bit][1] & mask;
    }
    return result;
  }
};

/// The state after `draws` more numbers. jumps[i] is the effect of 2^i draws.
constexpr Xoroshiro skip(Xoroshiro state, uint32_t draws, const StateMap* jumps) {
  for (; draws != 0; draws /= 2, ++jumps) {
    if (draws % 2 != 0) state = (*jumps)(state);
  }
  return state;
}

/// A thread per run of elements. It jumps to their place in the sequence that the CPU draws.
struct Dropout {
  static constexpr uint32_t kRun = 256;

  uint32_t elements;
  float probability;
  Xoroshiro start;
  const StateMap* jumps;
  Target y;
  uint8_t* mask;
  Source x;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    Xoroshiro random = skip(start, thread * kRun, jumps);
    for (uint32_t i = thread * kRun; i < formula::minimum((thread + 1) * kRun, elements); ++i) {
      const bool kept = random.uniform() >= probability;
      y.store(i, kept ? x.load<float>(i) / (1 - probability) : 0);
      if (mask != nullptr) mask[i] = kept ? 1 : 0;
    }
  }
};

}  // namespace wrenlite::dnn::cuda

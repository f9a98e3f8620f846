#pragma once

#include <bit>
#include <cstdint>

namespace wrenlite::ops {

/// Blackman and Vigna's xoroshiro128+ with its first constants, seeded by SplitMix64.
class Xoroshiro {
 public:
  explicit Xoroshiro(uint64_t seed) : low_(split_mix(seed, 1)), high_(split_mix(seed, 2)) {}

  uint64_t next() {
    const uint64_t bits = low_ + high_;
    high_ ^= low_;
    low_ = std::rotl(low_, 55) ^ high_ ^ (high_ << 14);
    high_ = std::rotl(high_, 36);
    return bits;
  }

  /// In (0, 1].
  float uniform() { return 1 - static_cast<float>(next() >> 41) * 0x1p-23F; }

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

}  // namespace wrenlite::ops

#pragma once

#include <bit>
#include <cstdint>

namespace wrenlite {

/// Blackman and Vigna's xoroshiro128+ with its first constants, seeded by SplitMix64.
class Xoroshiro {
 public:
  /// The whole state. next() is linear in its bits, which lets a GPU's threads jump ahead.
  uint64_t low;
  uint64_t high;

  explicit constexpr Xoroshiro(uint64_t seed) : Xoroshiro(split_mix(seed, 1), split_mix(seed, 2)) {}
  constexpr Xoroshiro(uint64_t low, uint64_t high) : low(low), high(high) {}

  constexpr uint64_t next() {
    const uint64_t bits = low + high;
    high ^= low;
    low = std::rotl(low, 55) ^ high ^ (high << 14);
    high = std::rotl(high, 36);
    return bits;
  }

  /// In (0, 1].
  constexpr float uniform() { return 1 - static_cast<float>(next() >> 41) * 0x1p-23F; }

 private:
  static constexpr uint64_t split_mix(uint64_t seed, uint64_t draw) {
    uint64_t z = seed + draw * 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }
};

}  // namespace wrenlite

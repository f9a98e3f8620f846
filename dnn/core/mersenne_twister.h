#pragma once

#include <array>
#include <cstdint>

namespace wrenlite::dnn {

/// Floats from the upper 24 bits of std::mt19937_64's numbers. libstdc++ branches on a random bit
/// for each of those, which makes it five times as slow. The standard distributions differ between
/// platforms.
class MersenneTwister {
 public:
  explicit MersenneTwister(uint64_t seed);

  /// In [0, 1).
  float uniform() {
    if (next_ == kWords) refill();
    return uniforms_[next_++];
  }

 private:
  static constexpr int64_t kWords = 312;

  void refill();

  std::array<uint64_t, kWords> state_;
  std::array<float, kWords> uniforms_{};
  int64_t next_ = kWords;
};

}  // namespace wrenlite::dnn

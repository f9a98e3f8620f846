#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>

namespace wrenlite::fuzz {

/// Seeded choices, which favour the numbers that code gets wrong.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  /// `count` is positive.
  int64_t below(int64_t count) { return static_cast<int64_t>(engine_() % count); }
  bool one_in(int64_t count) { return below(count) == 0; }

  template <class Items>
  decltype(auto) pick(Items&& items) {
    return items[below(std::ssize(items))];
  }

  int64_t integer(int64_t old) {
    const auto near = [&](uint64_t x) { return static_cast<int64_t>(x + below(3) - 1); };
    switch (below(8)) {
      case 0:
      case 1: return near(old);
      case 2: return below(70);
      case 3: return near(uint64_t{1} << below(64));
      case 4: return near(0 - (uint64_t{1} << pick(std::array{24, 31, 32, 62, 63, 63})));
      default: return below(12) - 3;
    }
  }

  double real() {
    using Float = std::numeric_limits<float>;
    constexpr std::array<float, 6> kEdges = {Float::quiet_NaN(),  Float::infinity(), Float::max(),
                                             Float::denorm_min(), 0x1p31F,           0x1p63F};
    const double magnitude = one_in(3)   ? pick(kEdges)
                             : one_in(2) ? static_cast<double>(below(17)) / 4
                                         : std::ldexp(1.5, static_cast<int>(below(80)) - 40);
    return one_in(3) ? -magnitude : magnitude;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace wrenlite::fuzz

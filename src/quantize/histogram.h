#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace wrenlite::quantize {

/// A real number is (byte - zero_point) * scale.
struct ByteScale {
  float scale = 1;
  uint8_t zero_point = 0;
};

/// Counts floats by their leading bits. Its bins are thus under 2% wide at every magnitude, and
/// need no pass that finds the range first.
class Histogram {
 public:
  Histogram();

  void add(std::span<const float> values);
  int64_t count() const;
  /// The scale with the least squared error, from rounding and clipping together, or else the one
  /// that covers all. Empty if there were no values, or if some were not finite.
  std::optional<ByteScale> best_scale(bool may_clip) const;

 private:
  std::vector<int64_t> counts_;
};

}  // namespace wrenlite::quantize

#pragma once

#include <algorithm>
#include <limits>

#include "dnn/core/window.h"

namespace wrenlite::dnn {

/// How attention turns the products of queries and keys into shares, in this order.
struct ScoreRules {
  float scale = 1;
  /// If positive, a score s becomes softcap * tanh(s / softcap).
  float softcap = 0;
  /// The score of a key whose flag is `fills_if`. The mask is added after that, unless
  /// `fills_last`.
  float fill = -std::numeric_limits<float>::infinity();
  bool fills_if = false;
  bool fills_last = false;
  /// If not negative, how many keys before and after its own position a query sees. A causal mask
  /// has 0 after.
  int64_t window_before = -1;
  int64_t window_after = -1;
  /// A query that sees no key gives zeros. These extend that to one whose softmax is NaN, and to
  /// one whose keys all have a mask or fill of minus infinity.
  bool zeroes_nan = false;
  bool zeroes_masked = false;

  bool operator==(const ScoreRules&) const = default;

  /// The keys that the query at `position` sees, of the first `count`.
  constexpr IndexRange keys_seen(int64_t position, int64_t count) const {
    // A GPU cannot take a reference to the member.
    const int64_t reach = kFar;
    const int64_t end =
        window_after < 0
            ? count
            : std::clamp<int64_t>(position + 1 + std::min(window_after, reach), 0, count);
    return {window_before < 0
                ? 0
                : std::clamp<int64_t>(position - std::min(window_before, reach), 0, end),
            end};
  }

  /// Whether a row with these flags and this mask, either of which may be null, gives zeros if its
  /// softmax is NaN.
  constexpr bool zeroes_row(const uint8_t* flags, const float* mask, IndexRange keys) const {
    constexpr float kShut = -std::numeric_limits<float>::infinity();
    for (int64_t j = keys.begin; zeroes_masked && j < keys.end; ++j) {
      const bool is_filled = flags != nullptr && (flags[j] != 0) == fills_if && fill == kShut;
      if (!is_filled && (mask == nullptr || mask[j] != kShut)) return zeroes_nan;
    }
    return zeroes_nan || zeroes_masked;
  }

  /// Positions and windows are clamped to this, so that their sums cannot overflow.
  static constexpr int64_t kFar = int64_t{1} << 60;
};

}  // namespace wrenlite::dnn

#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "dnn/core/kernel.h"
#include "dnn/core/matmul.h"
#include "dnn/core/window.h"

/// The problems of a transformer. All but CacheWriteProblem are float32.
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
  IndexRange keys_seen(int64_t position, int64_t count) const {
    const int64_t end =
        window_after < 0
            ? count
            : std::clamp<int64_t>(position + 1 + std::min(window_after, kFar), 0, count);
    return {window_before < 0
                ? 0
                : std::clamp<int64_t>(position - std::min(window_before, kFar), 0, end),
            end};
  }

  /// Whether a row with these flags and this mask, either of which may be null, gives zeros if its
  /// softmax is NaN.
  bool zeroes_row(const uint8_t* flags, const float* mask, IndexRange keys) const {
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

/// y = softmax(the scores of q * k) * v, with the softmax along rows.
///
/// Frame: q {..., m, d}, k {..., d, n}, v {..., n, e}, then each or null: mask, flags, key counts,
/// first positions -> y {..., m, e}. The leading axes broadcast to those of y, so heads that share
/// keys and values are an axis along which k and v are repeated. The rows of q, the mask, the flags
/// and y are contiguous. No extent is 0.
struct AttentionProblem {
  Layout q;
  Layout k;
  Layout v;
  Layout y;
  /// {..., m, n}, with strides of 0 where it is repeated. All are 0 without a mask.
  Layout mask;
  ScoreRules rules;
  /// bool {..., m, n}, likewise.
  std::optional<Layout> flags;
  /// int64 {..., 1, 1}: the keys that exist, if not all, and the position of query 0, if not 0.
  std::optional<Layout> key_counts;
  std::optional<Layout> first_positions;

  int64_t queries() const { return y.shape[y.shape.rank() - 2]; }
  int64_t keys() const { return k.shape.back(); }
  /// Whether it is no more than softmax(scale * q * k + mask) * v.
  bool is_plain() const {
    return !flags && !key_counts &&
           rules == ScoreRules{.scale = rules.scale, .zeroes_nan = rules.zeroes_nan};
  }
};

/// Finds the operands of each head of each batch entry.
class AttentionHeads {
 public:
  struct Head {
    const float* q;
    const float* k;
    const float* v;
    const float* mask;
    const uint8_t* flags;
    float* y;
    int64_t key_count;
    int64_t first_position;
  };

  explicit AttentionHeads(const AttentionProblem& p);

  int64_t count() const { return shape_.product(); }
  /// How many consecutive heads have the same keys, values, key count and position.
  int64_t group_size() const { return group_size_; }
  /// The distance from a head of a group to the next, in one input or in the output.
  int64_t group_stride(size_t operand) const {
    return group_size_ > 1 ? strides_[operand].back() : 0;
  }
  Head locate(const Frame& frame, int64_t head) const;

  enum Operand : size_t { kQ, kK, kV, kMask, kFlags, kKeyCounts, kFirstPositions, kY, kOperands };

 private:
  Shape shape_;
  std::array<Strides, kOperands> strides_;
  std::array<bool, kOperands> is_present_{};
  int64_t keys_;
  int64_t group_size_ = 1;
};

/// Turns pairs of the first 2 * `pairs` elements of each row of x, and copies the rest.
///
/// Frame: x {batch, heads, steps, size}, cosines {angles, pairs}, sines, int64 positions {batch,
/// steps}, counted from the end if negative -> y, which may be the memory of x.
struct RotaryProblem {
  /// Their rows are contiguous.
  Layout x;
  Layout y;
  Strides position_strides;
  int64_t angles = 0;
  int64_t pairs = 0;
  /// Whether a pair is two neighbours, not an element from each half.
  bool interleaved = false;
};

/// y = the first positions of the cache, then the update, then zeros. If y is the cache's memory,
/// what the cache holds after the update stays.
///
/// Frame: cache {batch, heads, steps, size}, update, int64 {batch} the update's first positions
/// -> y, which has at least the steps of both. All rows are contiguous.
struct CacheWriteProblem {
  Layout cache;
  Layout update;
  Layout y;
};

}  // namespace wrenlite::dnn

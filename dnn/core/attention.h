#pragma once

#include <optional>

#include "dnn/core/kernel.h"
#include "dnn/core/matmul.h"
#include "dnn/core/score_rules.h"

/// The problems of a transformer. All but CacheWriteProblem are float32.
namespace wrenlite::dnn {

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

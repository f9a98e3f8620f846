#pragma once

#include <optional>

#include "graph/operator.h"

/// The parts of a transformer. Their tensors are {batch, heads, positions, size}, or
/// {batch, positions, heads * size} if an attribute gives the number of heads.
namespace wrenlite::ops {

/// softmax(cap(scale * Q * K') + mask) * V. Several query heads may share one head of K and V. A
/// query whose keys are all masked gives zeros.
///
/// Inputs: Q, K, V, then optionally: a mask (added if float; if bool, true lets a key take part;
/// keys past its end do not, unless it broadcasts), past keys, past values, the number of valid
/// keys {batch}. Gives the result, all keys, all values, and the scores at `scores_stage`.
struct Attention {
  enum class Stage : uint8_t { product, masked, probabilities };

  static constexpr std::string_view name = "Attention";
  enum Input : size_t { kQueries, kKeys, kValues, kMask, kPastKeys, kPastValues, kValidKeys };
  int64_t query_heads = 0;
  int64_t key_heads = 0;
  /// 1 / sqrt(size) if not given.
  std::optional<float> scale;
  /// If positive, cap(s) is softcap * tanh(s / softcap).
  float softcap = 0;
  /// Whether a query sees no keys after its own position.
  bool causal = false;
  /// If not negative, how many keys before and after its own position a query sees.
  int64_t window_before = -1;
  int64_t window_after = -1;
  bool softmax_in_float64 = false;
  Stage scores_stage = Stage::product;

  bool operator==(const Attention&) const = default;
  static FloatRoles float_roles() { return {.inputs = 0b110111, .outputs = FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Turns pairs of each head's first `rotated_size` elements (all, if 0) by an angle per position.
/// Inputs: x, cosines, sines, optional positions {batch, positions}, or only the first. With those,
/// the tables have a row for each; otherwise they are {batch, positions, pairs}. Without a number
/// of heads, each is taken to turn whole.
struct RotaryEmbedding {
  static constexpr std::string_view name = "RotaryEmbedding";
  int64_t heads = 0;
  int64_t rotated_size = 0;
  /// Whether a pair is two neighbours, not an element from each half.
  bool interleaved = false;

  bool operator==(const RotaryEmbedding&) const = default;
  static FloatRoles float_roles() { return {.inputs = 0b111}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Writes new positions into a key or value cache.
/// Inputs: the cache, the update, optional first position of each batch entry (else 0).
struct CacheUpdate {
  static constexpr std::string_view name = "CacheUpdate";
  int64_t axis = -2;
  /// Whether positions wrap around at the cache's end.
  bool circular = false;

  bool operator==(const CacheUpdate&) const = default;
  static FloatRoles float_roles() { return {Flow::picks, 0b11}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

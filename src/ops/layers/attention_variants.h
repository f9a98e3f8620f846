#pragma once

#include <optional>

#include "graph/operator.h"

/// The attention layers of ONNX Runtime's own domain. Their tensors are {batch, positions, heads *
/// size}, and their caches {batch, heads, positions, size}.
namespace wrenlite::ops {

/// Causal attention over a cache that may have spare capacity.
///
/// Inputs: Q; K and V, or neither if they follow Q in its tensor; optional past keys and values;
/// {batch} each entry's keys with the new ones, less 1; the most keys of any entry. Then
/// optionally: the tables of a RotaryEmbedding, its positions, and a mask that is added.
/// Gives the result and both caches, which grow only if they have to.
struct GroupQueryAttention {
  static constexpr std::string_view name = "GroupQueryAttention";
  enum Input : size_t {
    kQueries,
    kKeys,
    kValues,
    kPastKeys,
    kPastValues,
    kLastKeys,
    kTotalKeys,
    kCosines,
    kSines,
    kPositions,
    kMask
  };
  int64_t query_heads = 0;
  int64_t key_heads = 0;
  /// As for Attention.
  std::optional<float> scale;
  float softcap = 0;
  int64_t window_before = -1;
  bool interleaved = false;

  bool operator==(const GroupQueryAttention&) const = default;
  static FloatRoles float_roles() { return {.inputs = 0b10110011111, .outputs = FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: Q, K and V, of which the last two may be split into heads already. Then optionally: a
/// bias for all three; which keys are padding; a mask that is added; past keys and values.
/// Gives the result, all keys and all values.
///
/// Padding is marked by zeros among {batch, keys} or {batch, queries, keys}. Or a vector has where
/// each entry's keys end and, if it has 2 * batch elements, where they start.
struct MultiHeadAttention {
  static constexpr std::string_view name = "MultiHeadAttention";
  enum Input : size_t { kQueries, kKeys, kValues, kBias, kPadding, kMask, kPastKeys, kPastValues };
  int64_t heads = 0;
  std::optional<float> scale;
  /// It is added to the scores of padding.
  float padding_score = 0;
  bool causal = false;
  /// Whether K and V are whole caches, so that the queries are at their last positions.
  bool has_whole_cache = false;

  bool operator==(const MultiHeadAttention&) const = default;
  static FloatRoles float_roles() { return {.inputs = 0b11101111, .outputs = FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

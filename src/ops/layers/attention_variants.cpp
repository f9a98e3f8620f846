#include "ops/layers/attention_variants.h"

#include <array>
#include <utility>

#include "ops/fused/attention.h"
#include "ops/layers/attention.h"
#include "ops/layers/heads.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

/// Q, K and V, split into heads.
std::array<Var, 3> projections(const GroupQueryAttention& op, const ExpandContext& context) {
  require(op.key_heads > 0 && op.query_heads > 0 && op.query_heads <= INT32_MAX &&
              op.query_heads % op.key_heads == 0,
          "{} heads cannot share {}", op.query_heads, op.key_heads);
  const Var first = context.input(0);
  require(first.rank() == 3, "the queries must have three axes, not {}", first.shape());
  if (context.has_input(1)) {
    return {split_heads(first, op.query_heads), split_heads(context.input(1), op.key_heads),
            split_heads(context.input(2), op.key_heads)};
  }
  const int64_t values = op.query_heads + op.key_heads;
  const Var all = split_heads(first, values + op.key_heads);
  return {slice(all, 1, 0, op.query_heads), slice(all, 1, op.query_heads, values),
          slice(all, 1, values, INT64_MAX)};
}

Var write_cache(Var past, Var update, Var first_positions, int64_t total) {
  Builder& builder = update.builder();
  if (!past) past = slice(update, 2, 0, 0);
  const int64_t capacity = past.rank() == 4 ? past.shape()[2] : 0;
  return builder.add(CacheWrite{},
                     {past, update, first_positions, ints(builder, {std::max(capacity, total)})});
}

/// Which keys are not padding, in a shape that suits the scores {batch, heads, queries, keys}.
Var unpadded_keys(Var given, int64_t batch, int64_t keys) {
  const Shape shape = given.shape();
  const bool has_starts = shape == Shape{2 * batch};
  const bool has_ends = has_starts || shape == Shape{batch} || shape == Shape{3 * batch + 2};
  const bool has_flags =
      (shape.rank() == 2 || shape.rank() == 3) && shape[0] == batch && shape.back() == keys;
  require(is_integer(given.dtype()) && (has_ends || has_flags),
          "the padding mask {} does not suit {} entries of {} keys", given.type(), batch, keys);
  const Var numbers = cast(given, DType::i64);
  if (has_flags) {
    return binary(BinaryFunction::less, scalar_like(numbers, 0),
                  reshape(numbers, {batch, 1, shape.rank() == 3 ? shape[1] : 1, keys}));
  }
  const auto bounds = [&](int64_t first) {
    return reshape(slice(numbers, 0, first, first + batch), {batch, 1, 1, 1});
  };
  const Var key = iota(given.builder(), keys);
  const Var is_before_end = binary(BinaryFunction::less, key, bounds(0));
  if (!has_starts) return is_before_end;
  return binary(BinaryFunction::bit_and, is_before_end,
                binary(BinaryFunction::less_equal, bounds(batch), key));
}

}  // namespace

std::vector<Var> GroupQueryAttention::expand(const ExpandContext& context) const {
  Builder& builder = context.builder();
  auto [queries, keys, values] = projections(*this, context);
  const int64_t batch = queries.shape()[0];
  const int64_t steps = queries.shape()[2];
  const int64_t total = context.value(kTotalKeys).to_int();
  require(total >= steps, "{} keys in all are fewer than the {} new ones", total, steps);
  // A first prompt starts at 0 in every entry, and shorter ones are padded at the end.
  const bool is_first = total == steps;
  const Var counts = cast(reshape(context.input(kLastKeys), {batch}), DType::i64) + 1;
  const Var first =
      is_first ? broadcast_to(ints(builder, {0}), {batch}) : counts - ints(builder, {steps});

  if (context.has_input(kCosines)) {
    const Var positions = context.has_input(kPositions)
                              ? context.input(kPositions)
                              : unsqueeze(first, {1}) + iota(builder, steps);
    const Var cosines = context.input(kCosines);
    require(cosines.rank() == 2, "the cosines must be a matrix, not {}", cosines.shape());
    const RotaryEmbedding rotary{.rotated_size = 2 * cosines.shape()[1],
                                 .interleaved = interleaved};
    for (Var* x : {&queries, &keys})
      *x = builder.add(rotary, {*x, cosines, context.input(kSines), positions});
  }
  const Var all_keys = write_cache(context.optional_input(kPastKeys), keys, first, total);
  const Var all_values = write_cache(context.optional_input(kPastValues), values, first, total);
  const Attention attention{
      .scale = scale, .softcap = softcap, .causal = true, .window_before = window_before};
  const Var mask = context.optional_input(kMask);
  const Var y = is_first
                    ? builder.add(attention, {queries, keys, values, mask})
                    : builder.add(attention, {queries, all_keys, all_values, mask, {}, {}, counts});
  return {join_heads(y, context.input(kQueries)), all_keys, all_values};
}

std::vector<Var> MultiHeadAttention::expand(const ExpandContext& context) const {
  std::array<Var, 3> parts = {context.input(kQueries), context.input(kKeys),
                              context.input(kValues)};
  require_supported(parts[0].rank() == 3, "packed queries, keys and values are not supported");
  for (int64_t start = 0; Var & part : parts) {
    // Keys and values that come split into heads have had their bias.
    if (!context.has_input(kBias) || part.rank() != 3) continue;
    const int64_t end = start + part.shape()[2];
    part = part + slice(context.input(kBias), 0, std::exchange(start, end), end);
  }
  Var mask = context.optional_input(kMask);
  const Var past = context.optional_input(kPastKeys);
  const int64_t batch = parts[0].shape()[0];
  const int64_t keys =
      split_heads(parts[1], heads).shape()[2] + (past && past.rank() == 4 ? past.shape()[2] : 0);
  const Var padding = context.optional_input(kPadding);
  // One flag for all of an entry's keys adds the same to each score.
  if (padding && (padding.rank() != 2 || padding.shape()[1] != 1)) {
    const Var term = where(unpadded_keys(padding, batch, keys), scalar_like(parts[0], 0),
                           scalar_like(parts[0], padding_score));
    mask = mask ? mask + term : term;
  }
  const Var valid_keys =
      has_whole_cache && causal ? broadcast_to(ints(context.builder(), {keys}), {batch}) : Var();
  return context.builder().add(
      Attention{.query_heads = heads, .key_heads = heads, .scale = scale, .causal = causal},
      {parts[0], parts[1], parts[2], mask, past, context.optional_input(kPastValues), valid_keys},
      3);
}

}  // namespace wrenlite::ops

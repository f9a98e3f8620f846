#include "ops/layers/attention.h"

#include <cmath>

#include "ops/fused/attention.h"
#include "ops/indexing/scatter.h"
#include "ops/layers/heads.h"
#include "ops/layers/matmul.h"
#include "ops/operator_kit.h"
#include "ops/shape/pad.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

using enum Attention::Input;

/// a * b, where consecutive heads of `a` share one of `b`. Stacking their rows spares copying b.
Var grouped_product(Var a, Var b, bool transpose_b) {
  Shape shape = a.shape();
  const int64_t groups = b.shape()[1];
  require(groups > 0 && shape[1] % groups == 0, "{} heads cannot share {}", shape[1], groups);
  const Var stacked = reshape(a, {shape[0], groups, shape[1] / groups * shape[2], shape[3]});
  const Var y = a.builder().add(MatMul{.transpose_b = transpose_b}, {stacked, b});
  shape[3] = y.shape()[3];
  return reshape(y, shape);
}

/// The mask, with `excluded` for the keys past its end.
Var padded_mask(Var mask, int64_t keys, Var excluded) {
  Builder& builder = mask.builder();
  require(mask.rank() > 0 && mask.shape().back() <= keys, "the mask {} does not suit {} keys",
          mask.shape(), keys);
  if (mask.shape().back() == 1 || mask.shape().back() == keys) return mask;
  return builder.add(
      Pad{}, {mask, ints(builder, {0, keys - mask.shape().back()}), excluded, ints(builder, {-1})});
}

/// The sum of all masks, as a term for `scores`; absent if there is none.
Var mask_term(const Attention& op, const ExpandContext& context, Var scores) {
  Builder& builder = context.builder();
  const int64_t queries = scores.shape()[2];
  const int64_t keys = scores.shape()[3];
  const Var excluded = scalar_like(scores, -HUGE_VAL);
  Var term;
  const auto allow_only = [&](Var allowed) {
    term = where(allowed, term ? term : scalar_like(scores, 0), excluded);
  };

  if (const Var mask = context.optional_input(kMask)) {
    if (mask.dtype() == DType::boolean) {
      allow_only(mask);
    } else {
      term = cast_like(mask, scores);
    }
    term = padded_mask(term, keys, excluded);
    require(broadcast(term.shape(), scores.shape()) == scores.shape(),
            "the mask {} does not suit the scores {}", mask.shape(), scores.shape());
  }
  const Var key = iota(builder, keys);
  const bool has_past = context.has_input(kPastKeys);
  Var keys_before = scalar_like(key, has_past ? context.input(kPastKeys).shape()[2] : 0);
  if (context.has_input(kValidKeys)) {
    const Var valid = reshape(context.input(kValidKeys), {scores.shape()[0], 1, 1, 1});
    allow_only(binary(BinaryFunction::less, key, valid));
    if (!has_past) keys_before = valid - queries;
  }
  const Var ahead = key - (iota(builder, queries, 2) + keys_before);
  const auto allow_up_to = [&](Var distance, int64_t most) {
    if (most >= 0) allow_only(binary(BinaryFunction::less_equal, distance, scalar_like(key, most)));
  };
  allow_up_to(ahead, op.causal ? 0 : op.window_after);
  allow_up_to(-ahead, op.window_before);
  return term;
}

/// One node that never holds all scores. The operands are float32, and none is empty.
Var fused_attention(const Attention& op, const ExpandContext& context, double scale,
                    std::vector<Var> inputs) {
  using Fused = FusedAttention;
  const Shape queries = inputs[0].shape();
  const int64_t keys = inputs[1].shape()[2];
  const dnn::ScoreRules rules{.scale = static_cast<float>(scale),
                              .softcap = op.softcap,
                              .window_before = op.window_before,
                              .window_after = op.causal ? 0 : op.window_after,
                              .zeroes_masked = true};
  inputs.resize(Fused::kFirstPositions + 1);
  if (Var mask = context.optional_input(kMask)) {
    const bool has_flags = mask.dtype() == DType::boolean;
    if (!has_flags) mask = cast(mask, DType::f32);
    mask = padded_mask(mask, keys, scalar_like(mask, has_flags ? 0 : -HUGE_VAL));
    inputs[has_flags ? Fused::kFlags : Fused::kMask] =
        mask.shape().back() == keys ? mask : broadcast_to(mask, {keys});
  }
  Builder& builder = context.builder();
  if (context.has_input(kValidKeys)) {
    const Var counts = cast(reshape(context.input(kValidKeys), {-1, 1, 1, 1}), DType::i64);
    inputs[Fused::kKeyCounts] = counts;
    inputs[Fused::kFirstPositions] = counts - ints(builder, {queries[2]});
  }
  if (context.has_input(kPastKeys))
    inputs[Fused::kFirstPositions] = ints(builder, {context.input(kPastKeys).shape()[2]});
  return builder.add(Fused{rules, true}, inputs);
}

/// The tables and the positions of a Rotate.
std::vector<Var> rotary_angles(const ExpandContext& context, const Shape& x, int64_t pairs) {
  Builder& builder = context.builder();
  Var positions = context.optional_input(3);
  const Shape table = context.input(1).shape();
  require(table.rank() == (positions ? 2 : 3) && table.back() == pairs &&
              context.input(2).shape() == table,
          "the angles {} do not suit {} pairs", table, pairs);
  if (!positions) {
    const Shape rows = {table[0] * table[1], pairs};
    return {reshape(context.input(1), rows), reshape(context.input(2), rows),
            reshape(iota(builder, rows[0]), table.slice(0, 2))};
  }
  require(is_integer(positions.dtype()) && positions.rank() <= 2, "the positions cannot be {}",
          positions.type());
  positions = cast(positions, DType::i64);
  if (positions.rank() < 2) positions = reshape(positions, {1, 1}) + iota(builder, x[2]);
  return {context.input(1), context.input(2), positions};
}

}  // namespace

std::vector<Var> Attention::expand(const ExpandContext& context) const {
  const Var given = context.input(kQueries);
  require(is_float(given.dtype()), "expected floats, got {}", given.dtype());
  const DType wide = given.dtype() == DType::f64 ? DType::f64 : DType::f32;
  const auto with_past = [&](Input present, Input past) {
    const Var x = split_heads(context.input(present), key_heads);
    return context.has_input(past) ? concat({context.input(past), x}, 2) : x;
  };
  const Var queries = cast(split_heads(given, query_heads), wide);
  const Var keys = with_past(kKeys, kPastKeys);
  const Var values = with_past(kValues, kPastValues);

  const double factor = scale ? *scale : 1 / std::sqrt(queries.shape()[3]);
  const auto is_empty = [](Var x) { return x.shape().contains(0); };
  if (context.allows_fused_operators() && wide == DType::f32 && !softmax_in_float64 &&
      context.output_count() <= 3 && !is_empty(queries) && !is_empty(keys) && !is_empty(values)) {
    const Var y =
        fused_attention(*this, context, factor, {queries, cast(keys, wide), cast(values, wide)});
    return {cast_like(join_heads(y, given), given), keys, values};
  }
  const Var product = grouped_product(queries * factor, cast(keys, wide), true);
  const Var capped =
      softcap > 0 ? unary(UnaryFunction::tanh, product / softcap) * softcap : product;
  const Var term = mask_term(*this, context, capped);
  const Var masked = term ? capped + term : capped;
  Var probabilities = cast(softmax(cast(masked, softmax_in_float64 ? DType::f64 : wide), -1), wide);
  Var y = grouped_product(probabilities, cast(values, wide), false);
  if (context.has_input(kMask) || context.has_input(kValidKeys) || window_before >= 0) {
    const Var sees_nothing = binary(BinaryFunction::equal, reduce(Reduction::max, term, {-1}),
                                    scalar_like(term, -HUGE_VAL));
    y = where(sees_nothing, scalar_like(y, 0), y);
    probabilities = where(sees_nothing, scalar_like(y, 0), probabilities);
  }
  const Var scores = scores_stage == Stage::product  ? product
                     : scores_stage == Stage::masked ? masked
                                                     : probabilities;
  return {cast_like(join_heads(y, given), given), keys, values, cast_like(scores, given)};
}

std::vector<Var> RotaryEmbedding::expand(const ExpandContext& context) const {
  const Var given = context.input(0);
  const bool is_whole = heads == 0 && given.rank() == 3 && context.input(1).rank() > 0 &&
                        context.input(1).shape().back() > 0;
  const Var x =
      split_heads(given, is_whole ? given.shape()[2] / 2 / context.input(1).shape().back() : heads);
  const int64_t size = x.shape()[3];
  const int64_t rotated = rotated_size == 0 ? size : rotated_size;
  require(rotated > 0 && rotated <= size && rotated % 2 == 0,
          "cannot turn {} of {} elements in pairs", rotated, size);
  const int64_t pairs = rotated / 2;
  const std::vector<Var> angles = rotary_angles(context, x.shape(), pairs);
  if (context.allows_fused_operators() && x.dtype() == DType::f32)
    return {join_heads(
        context.builder().add(Rotate{interleaved}, {x, angles[0], angles[1], angles[2]}), given)};
  const Var cosine = unsqueeze(gather(angles[0], angles[2], 0), {1});
  const Var sine = unsqueeze(gather(angles[1], angles[2], 0), {1});
  const Var a = interleaved ? slice(x, 3, 0, rotated, 2) : slice(x, 3, 0, pairs);
  const Var b = interleaved ? slice(x, 3, 1, rotated, 2) : slice(x, 3, pairs, rotated);
  const int64_t pair_axis = interleaved ? 4 : 3;
  const Var turned = concat({unsqueeze(a * cosine - b * sine, {pair_axis}),
                             unsqueeze(a * sine + b * cosine, {pair_axis})},
                            pair_axis);
  Shape shape = x.shape();
  shape[3] = rotated;
  Var y = reshape(turned, shape);
  if (rotated < size) y = concat({y, slice(x, 3, rotated, size)}, 3);
  return {join_heads(y, given)};
}

std::vector<Var> CacheUpdate::expand(const ExpandContext& context) const {
  const Var cache = context.input(0);
  const Var update = context.input(1);
  const int along = update.shape().resolve_axis(axis);
  Var positions = iota(context.builder(), update.shape()[along], update.rank() - along);
  if (context.has_input(2)) {
    Shape per_entry = Dims::filled(update.rank(), 1);
    per_entry[0] = update.shape()[0];
    positions = positions + reshape(context.input(2), per_entry);
  }
  if (circular) {
    const int64_t capacity = cache.shape()[cache.shape().resolve_axis(axis)];
    positions = binary(BinaryFunction::mod, positions, scalar_like(positions, capacity));
  }
  return {context.builder().add(ScatterElements{axis},
                                {cache, broadcast_to(positions, update.shape()), update})};
}

}  // namespace wrenlite::ops

#include "ops/layers/attention.h"

#include <cmath>

#include "ops/indexing/scatter.h"
#include "ops/layers/matmul.h"
#include "ops/operator_kit.h"
#include "ops/shape/pad.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

using enum Attention::Input;

Var split_heads(Var x, int64_t heads) {
  const Shape shape = x.shape();
  if (shape.rank() == 4) return x;
  require(shape.rank() == 3 && heads > 0 && shape[2] % heads == 0, "cannot split {} into {} heads",
          shape, heads);
  return transpose(reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

/// Undoes what split_heads() did to `like`.
Var join_heads(Var x, Var like) {
  if (like.rank() == 4) return x;
  const Shape shape = x.shape();
  return reshape(transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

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
    require(mask.rank() > 0 && mask.shape().back() <= keys, "the mask {} does not suit {} keys",
            mask.shape(), keys);
    if (mask.shape().back() != 1) {
      term = builder.add(Pad{}, {term, ints(builder, {0, keys - mask.shape().back()}), excluded,
                                 ints(builder, {-1})});
    }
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
  const Var x = split_heads(context.input(0), heads);
  const int64_t size = x.shape()[3];
  const int64_t rotated = rotated_size == 0 ? size : rotated_size;
  require(rotated > 0 && rotated <= size && rotated % 2 == 0,
          "cannot turn {} of {} elements in pairs", rotated, size);
  const int64_t pairs = rotated / 2;
  const auto table = [&](size_t index) {
    const Var rows = context.has_input(3) ? gather(context.input(index), context.input(3), 0)
                                          : context.input(index);
    require(rows.rank() == 3 && rows.shape()[2] == pairs, "the angles {} do not suit {} pairs",
            rows.shape(), pairs);
    return unsqueeze(rows, {1});
  };
  const Var cosine = table(1);
  const Var sine = table(2);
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
  return {join_heads(y, context.input(0))};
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

#include "ops/fused/attention.h"

#include <utility>

#include "ops/layers/normalization.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum FusedAttention::Input;

int64_t heads_of(const Shape& shape) { return shape.rank() < 3 ? 1 : shape[shape.rank() - 3]; }

LayoutRule contiguous_rows(const Layout& x) { return LayoutRule::lines(row_major(x.shape.rank())); }

/// Keeps the order that the heads have in `like`, where they are usually merged next.
LayoutRule rows_in_order_of(const Layout& like, int rank) {
  const AxisOrder order = like.order();
  return LayoutRule::lines(order.rank() == rank && order.back() == rank - 1 ? order
                                                                            : row_major(rank));
}

/// As `shape`, which has no fewer elements. Leading axes that it lacks have an extent of 1.
Layout broadcast_layout(Layout x, const Shape& shape) {
  while (x.shape.rank() > shape.rank()) {
    x.shape.erase(0);
    x.strides.erase(0);
  }
  return {{x.dtype, shape}, x.broadcast_strides(shape)};
}

/// Splits the heads into groups that share keys, and the heads of a group.
void split_heads(Layout& x, int64_t groups) {
  if (x.shape.rank() < 3) return;
  const int axis = x.shape.rank() - 3;
  const int64_t outer = x.shape[axis] == 1 ? 1 : groups;
  x.shape[axis] /= outer;
  x.strides.insert(axis, x.strides[axis] * x.shape[axis]);
  x.shape.insert(axis, outer);
}

}  // namespace

void FusedAttention::infer(InferContext& context) const {
  const Shape q = context.input(kQueries, DType::f32).shape;
  const Shape k = context.input(kKeys, DType::f32).shape;
  const Shape v = context.input(kValues, DType::f32).shape;
  require(q.rank() == 4 && k.rank() == 4 && v.rank() == 4 && transpose_keys && k[3] == q[3] &&
              v[2] == k[2] && (v[1] == k[1] || v[1] == 1 || k[1] == 1),
          "the queries {}, keys {} and values {} do not suit each other", q, k, v);
  for (const int64_t groups : {k[1], v[1]})
    require(q[1] % groups == 0, "{} heads cannot share {}", q[1], groups);
  const Shape scores = {broadcast({q[0]}, broadcast({k[0]}, {v[0]}))[0], q[1], q[2], k[2]};
  for (const Input index : {kMask, kFlags, kKeyCounts, kFirstPositions}) {
    if (!context.has_input(index)) continue;
    const Shape shape = context.input(index).shape;
    require(broadcast(shape, scores) == scores, "the mask {} does not suit the scores {}", shape,
            scores);
  }
  context.set_output(0, {DType::f32, {scores[0], q[1], q[2], v[3]}});
}

void FusedAttention::layout(LayoutContext& context) const {
  const Layout queries = context.accept(kQueries, contiguous_rows(context.input(kQueries)));
  for (const Input index : {kKeys, kValues, kKeyCounts, kFirstPositions}) {
    if (context.has_input(index)) context.accept_any(index);
  }
  for (const Input index : {kMask, kFlags}) {
    if (context.has_input(index)) context.accept(index, contiguous_rows(context.input(index)));
  }
  context.produce(0, rows_in_order_of(queries, context.output(0).shape.rank()));
}

double FusedAttention::operation_count(const NodeOperands& operands) const {
  const Shape& values = operands.input(kValues).shape;
  const double scores = elements(operands.output(0)) / values.back() * values[values.rank() - 2];
  return scores * (2.0 * operands.input(kQueries).shape.back() + Softmax::kOperationsPerElement +
                   2.0 * values.back());
}

dnn::Kernel FusedAttention::bind(const BindContext& context) const {
  dnn::AttentionProblem p{context.input(kQueries),
                          context.input(kKeys),
                          context.input(kValues),
                          context.output(0),
                          {},
                          rules};
  if (const int last = p.k.shape.rank() - 1; transpose_keys) {
    std::swap(p.k.shape[last], p.k.shape[last - 1]);
    std::swap(p.k.strides[last], p.k.strides[last - 1]);
  }
  Shape scores = p.y.shape;
  scores[scores.rank() - 1] = p.keys();
  const auto optional = [&](Input index) -> std::optional<Layout> {
    if (!context.has_input(index)) return {};
    return broadcast_layout(context.input(index), scores);
  };
  p.mask = optional(kMask).value_or(Layout{{DType::f32, scores}, Dims::filled(scores.rank(), 0)});
  p.flags = optional(kFlags);
  p.key_counts = optional(kKeyCounts);
  p.first_positions = optional(kFirstPositions);

  const int64_t groups = std::max(heads_of(p.k.shape), heads_of(p.v.shape));
  if (groups > 1 && groups < heads_of(scores)) {
    for (Layout* x : {&p.q, &p.k, &p.v, &p.y, &p.mask}) split_heads(*x, groups);
    for (auto* x : {&p.flags, &p.key_counts, &p.first_positions}) {
      if (*x) split_heads(**x, groups);
    }
  }
  return context.kernels().attention(p, context.threads());
}

void Rotate::infer(InferContext& context) const {
  const TensorType x = context.input(0, DType::f32);
  const Shape table = context.input(1, DType::f32).shape;
  require(context.input(2, DType::f32).shape == table,
          "the cosines {} and sines {} differ in shape", table, context.input(2).shape);
  const Shape steps = {x.shape[0], x.shape[2]};
  const Shape positions = context.input(3, DType::i64).shape;
  require(broadcast(positions, steps) == steps, "the positions {} do not suit {}", positions,
          steps);
  context.set_output(0, x);
}

void Rotate::layout(LayoutContext& context) const {
  context.produce(0, rows_in_order_of(context.accept(0, contiguous_rows(context.input(0))), 4));
  context.accept_any(3);
  context.may_overwrite(0);
}

double Rotate::operation_count(const NodeOperands& operands) const {
  return 3 * elements(operands.output(0));
}

dnn::Kernel Rotate::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const Shape& table = context.input(1).shape;
  return context.kernels().rotary({x, context.output(0),
                                   context.input(3).broadcast_strides({x.shape[0], x.shape[2]}),
                                   table[0], table[1], interleaved});
}

void CacheWrite::infer(InferContext& context) const {
  TensorType y = context.input(1);
  const Shape cache = context.input(0, y.dtype).shape;
  require(cache.rank() == 4 && cache == Shape{y.shape[0], y.shape[1], cache[2], y.shape[3]},
          "the cache {} does not suit the update {}", cache, y.shape);
  require(context.input(2, DType::i64).shape == Shape{y.shape[0]},
          "the update {} does not suit a batch of {}", y.shape, context.input(2).shape);
  y.shape[2] = context.value(3).to_int();
  context.set_output(0, y);
}

void CacheWrite::layout(LayoutContext& context) const {
  context.accept(0, contiguous_rows(context.input(0)));
  context.accept(1, contiguous_rows(context.input(1)));
  context.produce(0, contiguous_rows(context.output(0)));
  context.may_update_state({.grows_along = 2, .overwrites = true});
}

dnn::Kernel CacheWrite::bind(const BindContext& context) const {
  return context.kernels().cache_write({context.input(0), context.input(1), context.output(0)});
}

}  // namespace wrenlite::ops

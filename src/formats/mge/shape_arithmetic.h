#pragma once

#include <cstdint>

#include "ops/expr.h"
#include "ops/shape/range.h"
#include "ops/shape/reshape.h"
#include "ops/shape/view.h"

/// Shapes as values of the graph, for rules that need more than the importer knows. All of it is
/// folded away when the graph is planned.
namespace wrenlite::formats::mge {

inline constexpr int64_t kToEnd = INT64_MAX;

/// The extents of the axes [first, last), as an int64 vector.
inline Var extents(Var x, int64_t first, int64_t last) {
  return slice(shape_of(x), 0, first, last);
}

inline Var reshape(Var x, Var shape) { return x.builder().add(ops::Reshape{}, {x, shape}); }
inline Var broadcast_to(Var x, Var shape) { return x.builder().add(ops::Expand{}, {x, shape}); }

/// 0, 1, ..., count - 1, as int64.
inline Var count_up_to(Var count) {
  Builder& builder = count.builder();
  return builder.add(ops::Range{},
                     {ints(builder, {0}), cast(count, DType::i64), ints(builder, {1})});
}

/// MegEngine has no scalars: what would be one has the shape {1}.
inline Var at_least_vector(Var x) { return wrenlite::broadcast_to(x, {1}); }

// The overloads above would hide these.
using wrenlite::broadcast_to;
using wrenlite::reshape;

}  // namespace wrenlite::formats::mge

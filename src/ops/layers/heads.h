#pragma once

#include "ops/expr.h"

namespace wrenlite::ops {

/// {batch, heads, positions, size} from {batch, positions, heads * size}, unless it is that
/// already.
inline Var split_heads(Var x, int64_t heads) {
  const Shape shape = x.shape();
  if (shape.rank() == 4) return x;
  require(shape.rank() == 3 && heads > 0 && shape[2] % heads == 0, "cannot split {} into {} heads",
          shape, heads);
  return transpose(reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

/// Undoes what split_heads() did to `like`.
inline Var join_heads(Var x, Var like) {
  if (like.rank() == 4) return x;
  const Shape shape = x.shape();
  return reshape(transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

}  // namespace wrenlite::ops

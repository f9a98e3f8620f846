#include "dnn/core/indexing.h"

namespace wrenlite::dnn {

Picks Picks::slices(DType dtype, const AxisSplit& x, int64_t count) {
  return {.type = {dtype, {x.outer, count, x.inner}},
          .x_strides = {x.length * x.inner, 0, 1},
          .tuple_strides = {0, 1, 0},
          .indexed_extents = {x.length},
          .indexed_strides = {x.inner}};
}

Picks Picks::elements(const TensorType& x, const Shape& indices, int axis) {
  const Strides strides = Layout::dense(x).strides;
  Picks picks{.type = {x.dtype, indices},
              .x_strides = strides,
              .tuple_strides = Layout::dense({DType::i64, indices}).strides,
              .indexed_extents = {x.shape[axis]},
              .indexed_strides = {strides[axis]}};
  picks.x_strides[axis] = 0;
  return picks;
}

Picks Picks::tuples(const TensorType& x, const Shape& indices, int batch_axes) {
  const int end = batch_axes + static_cast<int>(indices.back());
  const AxisSplit split = split_axes(x.shape, batch_axes, end);
  const int64_t per_batch = indices.slice(batch_axes, indices.rank() - 1).product();
  return {.type = {x.dtype, {split.outer, per_batch, split.inner}},
          .x_strides = {split.length * split.inner, 0, 1},
          .tuple_strides = {per_batch * indices.back(), indices.back(), 0},
          .indexed_extents = x.shape.slice(batch_axes, end),
          .indexed_strides = Layout::dense(x).strides.slice(batch_axes, end)};
}

}  // namespace wrenlite::dnn

#include "ops/image/grid_sample.h"

#include <algorithm>

#include "dnn/core/image_kernels.h"
#include "ops/layers/matmul.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {

std::vector<Var> GridSample::expand(const ExpandContext& context) const {
  const Var points = context.input(1);
  if (element_bytes(points.dtype()) > 2) return widen_half_floats(context, *this);
  return {context.builder().add(*this, {context.input(0), cast(points, DType::f32)})};
}

void GridSample::infer(InferContext& context) const {
  const Shape x = context.input(0, DType::f32).shape;
  const Shape points = context.input(1, DType::f32).shape;
  require(x.rank() >= 3 && x.rank() <= 5 && !x.slice(2, x.rank()).contains(0),
          "the input {} is not a batch of images with 1 to 3 axes", x);
  require(points.rank() == x.rank() && points[0] == x[0] && points.back() == x.rank() - 2,
          "the points {} do not suit the input {}", points, x);
  Shape y = points.slice(0, points.rank() - 1);
  y.insert(1, x[1]);
  context.set_output(0, {DType::f32, y});
}

void GridSample::layout(LayoutContext& context) const {
  const auto rule = LayoutRule::dense(channels_last(context.input(0).shape.rank()));
  context.accept(0, rule);
  context.produce(0, rule);
}

dnn::Kernel GridSample::bind(const BindContext& context) const {
  const AxisSplit y = split_axes(context.output(0).shape, 1, 2);
  const dnn::GridSampling sampling{interpolation, coordinates, border};
  return context.kernels().image().sample({context.input(0).shape, y.outer, y.inner, sampling});
}

std::vector<Var> AffineGrid::expand(const ExpandContext& context) const {
  const Var matrices = context.input(0);
  const Shape image = context.dims(1);
  const int rank = image.rank() - 2;
  require(rank >= 1 && matrices.shape() == Shape{image[0], rank, rank + 1},
          "the matrices {} do not suit an image of {}", matrices.shape(), image);
  Shape grid = image.slice(2, image.rank());
  grid.push_back(1);

  std::vector<Var> columns;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const int64_t extent = grid[axis];
    const Var centred =
        cast(iota(context.builder(), extent, rank + 1 - axis), DType::f64) * 2 - (extent - 1);
    const Var scaled = centred / (align_corners ? std::max<int64_t>(extent - 1, 1) : extent);
    columns.push_back(broadcast_to(
        cast_like(align_corners && extent == 1 ? centred - 1 : scaled, matrices), grid));
  }
  columns.push_back(broadcast_to(scalar_like(matrices, 1), grid));
  const Var points = reshape(concat(columns, -1), {grid.product(), rank + 1});
  grid[rank] = rank;
  grid.insert(0, image[0]);
  return {reshape(context.builder().add(MatMul{.transpose_b = true}, {points, matrices}), grid)};
}

}  // namespace wrenlite::ops

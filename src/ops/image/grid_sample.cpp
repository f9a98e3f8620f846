#include "ops/image/grid_sample.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/layers/matmul.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

using Border = GridSample::Border;
using Coordinates = GridSample::Coordinates;

/// The pixels that one coordinate reads along its axis. The default suits an axis that is absent.
struct Taps {
  int count = 1;
  std::array<int64_t, 4> pixels{};
  std::array<float, 4> weights{1};
};

/// Where a position outside the image reads from.
float apply_border(const GridSample& op, float position, int64_t extent) {
  if (op.border == Border::zeros) return position;
  const float margin = op.coordinates == Coordinates::edges ? 0.5F : 0;
  const float span = extent - 1 + 2 * margin;
  if (op.border == Border::reflect && (position < 0 || position > extent - 1) && span > 0) {
    position = span - std::abs(std::fmod(std::abs(position + margin), 2 * span) - span) - margin;
  }
  return std::clamp<float>(position, 0, extent - 1);
}

Taps find_taps(const GridSample& op, float position, int64_t extent) {
  if (op.coordinates == Coordinates::edges) position = ((position + 1) * extent - 1) / 2;
  if (op.coordinates == Coordinates::corners) position = (position + 1) / 2 * (extent - 1);
  const bool is_cubic = op.interpolation == Interpolation::cubic;
  if (!is_cubic) position = apply_border(op, position, extent);
  if (op.interpolation == Interpolation::nearest) position = std::nearbyint(position);

  Taps taps{.count = 0};
  const float first = std::floor(position) - (is_cubic ? 1 : 0);
  for (int i = 0; i < (is_cubic ? 4 : 2); ++i) {
    const float weight = filter_weight(op.interpolation, first + i - position, -0.75);
    const double pixel = is_cubic ? apply_border(op, first + i, extent) : first + i;
    if (weight == 0 || !(pixel >= 0 && pixel < extent)) continue;
    taps.pixels[taps.count] = static_cast<int64_t>(pixel);
    taps.weights[taps.count++] = weight;
  }
  return taps;
}

/// All channels at one point. `shape` is {N, C, space...}, and the image is channels-last.
void sample(const GridSample& op, const float* image, const Shape& shape, const float* point,
            float* y) {
  std::array<Taps, 3> taps;
  std::array<int64_t, 3> strides{};
  int64_t stride = shape[1];
  for (int i = 0; i < shape.rank() - 2; ++i) {
    const int64_t extent = shape[shape.rank() - 1 - i];
    taps[i] = find_taps(op, point[i], extent);
    strides[i] = std::exchange(stride, stride * extent);
  }
  std::fill_n(y, shape[1], 0);
  for (int k = 0; k < taps[2].count; ++k) {
    for (int j = 0; j < taps[1].count; ++j) {
      for (int i = 0; i < taps[0].count; ++i) {
        const float weight = taps[2].weights[k] * taps[1].weights[j] * taps[0].weights[i];
        const float* x = image + taps[2].pixels[k] * strides[2] + taps[1].pixels[j] * strides[1] +
                         taps[0].pixels[i] * strides[0];
        for (int64_t c = 0, channels = shape[1]; c < channels; ++c) y[c] += weight * x[c];
      }
    }
  }
}

}  // namespace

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
  const Shape& x = context.input(0).shape;
  const int64_t image_size = x.product() / x[0];
  const int64_t points = split_axes(context.output(0).shape, 1, 2).inner;
  return {[=, op = *this](const dnn::Frame& frame) {
    constexpr int64_t kPointsPerTask = 256;
    frame.pool->parallel_ranges(x[0] * points, kPointsPerTask, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        sample(op, frame.in<float>(0) + i / points * image_size, x,
               frame.in<float>(1) + i * (x.rank() - 2), frame.out<float>(0) + i * x[1]);
      }
    });
  }};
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

#include "ops/megengine/warp.h"

#include "dnn/core/image_kernels.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

/// Row `row` of each matrix times every output's (column, row, 1), in two parts: {N, 1, OW, 1} for
/// the columns, and {N, OH, 1, 1} for the rest.
struct Projection {
  Var across;
  Var down;

  Var sum() const { return across + down; }
};

Projection project(Var matrices, int64_t row, const Dims& extents) {
  const auto entry = [&](int64_t column) {
    return unsqueeze(slice(slice(matrices, 1, row, row + 1), 2, column, column + 1), {3});
  };
  const auto steps = [&](int axis) {
    return cast_like(iota(matrices.builder(), extents[axis], 3 - axis), matrices);
  };
  const Var across = entry(0) * steps(1);
  return {across, entry(1) * steps(0) + entry(2)};
}

Var rounded(Var x) { return unary(UnaryFunction::round_even, x); }

/// OpenCV sums the parts of an affine position in 1/1024 of a pixel, then rounds half up.
Var coarse_affine(const Projection& position, double steps_per_pixel) {
  constexpr double kFixedPoint = 1024;
  const Var across = rounded(position.across * kFixedPoint);
  const Var sum = across + rounded(position.down * kFixedPoint);
  return unary(UnaryFunction::floor, sum * (steps_per_pixel / kFixedPoint) + 0.5) / steps_per_pixel;
}

Var coarse_perspective(Var numerator, Var denominator, double steps_per_pixel) {
  const Var is_defined = cast(denominator, DType::boolean);
  const Var factor = scalar_like(denominator, steps_per_pixel) / denominator;
  return rounded(numerator * where(is_defined, factor, denominator)) / steps_per_pixel;
}

}  // namespace

std::vector<Var> Remap::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  if (x.dtype() == DType::f32 || !is_float(x.dtype())) return {};
  std::vector<Var> inputs = context.inputs();
  inputs[0] = cast(x, DType::f32);
  return {cast(context.builder().add(*this, inputs), x.dtype())};
}

void Remap::infer(InferContext& context) const {
  const Shape x = context.input(0, DType::f32).shape;
  const Shape positions = context.input(1, DType::f32).shape;
  const Shape batch = context.has_input(2) ? context.input(2, DType::i64).shape : Shape{x[0]};
  require(x.rank() == 4 && x[2] > 0 && x[3] > 0 && positions.rank() == 4 &&
              batch == Shape{positions[0]} && positions[3] == 2,
          "the positions {} do not suit the images {}", positions, x);
  context.set_output(0, {DType::f32, {positions[0], x[1], positions[1], positions[2]}});
}

void Remap::layout(LayoutContext& context) const {
  context.accept(0, LayoutRule::dense(channels_last(4)));
  context.produce(0, LayoutRule::dense(channels_last(4)));
}

dnn::Kernel Remap::bind(const BindContext& context) const {
  const Shape& y = context.output(0).shape;
  return context.kernels().image().sample(
      {context.input(0).shape, y[0], y[2] * y[3], sampling, context.has_input(2)});
}

std::vector<Var> Warp::expand(const ExpandContext& context) const {
  const Shape x = context.input(0).shape();
  const Shape shape = context.input(1).shape();
  const Dims extents = context.dims(2);
  require(x.rank() == 4 && (shape == Shape{shape[0], 2, 3} || shape == Shape{shape[0], 3, 3}),
          "the matrices {} do not suit the images {}", shape, x);
  require(extents.rank() == 2, "{} is not a height and a width", extents);

  const bool is_coarse = coarse_for_pictures && x[1] <= 3;
  const double steps_per_pixel = sampling.filter == SampleFilter::nearest ? 1 : 32;
  const Var matrices = cast(context.input(1), is_coarse ? DType::f64 : DType::f32);
  const Var depth = shape[1] == 3 ? project(matrices, 2, extents).sum() : Var();
  std::vector<Var> coordinates;
  for (const int64_t row : {0, 1}) {
    const Projection p = project(matrices, row, extents);
    if (!is_coarse) {
      coordinates.push_back(depth ? p.sum() / depth : p.sum());
    } else {
      coordinates.push_back(depth ? coarse_perspective(p.sum(), depth, steps_per_pixel)
                                  : coarse_affine(p, steps_per_pixel));
    }
  }
  const Var positions = cast(concat(coordinates, 3), DType::f32);
  const Var chosen = context.has_input(3) ? cast(context.input(3), DType::i64) : Var();
  return {context.builder().add(Remap{sampling}, {context.input(0), positions, chosen})};
}

}  // namespace wrenlite::ops

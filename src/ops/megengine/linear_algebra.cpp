#include "ops/megengine/linear_algebra.h"

#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

struct Matrices {
  Shape batch;
  int64_t rows = 0;
  int64_t columns = 0;

  explicit Matrices(const Shape& shape) {
    require(shape.rank() >= 2, "expected matrices, got {}", shape);
    batch = shape.slice(0, shape.rank() - 2);
    rows = shape[shape.rank() - 2];
    columns = shape.back();
  }

  TensorType of(const Dims& extents) const {
    TensorType type{DType::f32, batch};
    type.shape.append(extents);
    return type;
  }
};

Var move_axis(Var x, int64_t from, int64_t to) {
  Dims order = Dims::iota(x.rank());
  const int source = x.shape().resolve_axis(from);
  order.erase(source);
  order.insert(x.shape().resolve_axis(to), source);
  return transpose(x, order);
}

}  // namespace

void MatrixInverse::infer(InferContext& context) const {
  const TensorType x = context.input(0, DType::f32);
  const Matrices matrices(x.shape);
  require(matrices.rows == matrices.columns, "the matrices {} are not square", x.shape);
  context.set_output(0, x);
}

dnn::Kernel MatrixInverse::bind(const BindContext& context) const {
  const Matrices x(context.input(0).shape);
  return context.kernels().math().matrix_inverse({x.batch.product(), x.rows});
}

/// The kernel takes tall matrices, and always writes all three results.
std::vector<Var> Svd::expand(const ExpandContext& context) const {
  const Matrices x(context.input(0).shape());
  if (x.rows >= x.columns) {
    if (context.output_count() >= 3) return {};
    return context.builder().add(*this, {context.input(0)}, 3);
  }
  const std::vector<Var> tall =
      context.builder().add(*this, {move_axis(context.input(0), -1, -2)}, 3);
  return {move_axis(tall[2], -1, -2), tall[1], move_axis(tall[0], -1, -2)};
}

void Svd::infer(InferContext& context) const {
  const Matrices x(context.input(0, DType::f32).shape);
  context.set_output(0, x.of({x.rows, x.columns}));
  context.set_output(1, x.of({x.columns}));
  context.set_output(2, x.of({x.columns, x.columns}));
}

dnn::Kernel Svd::bind(const BindContext& context) const {
  const Matrices x(context.input(0).shape);
  return context.kernels().math().svd({x.batch.product(), x.rows, x.columns});
}

std::vector<Var> Diagonal::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const Shape shape = x.shape();
  require((x.rank() == 1 || x.rank() == 2) && offset >= -INT32_MAX && offset <= INT32_MAX,
          "{} has no diagonal {}", shape, offset);
  const int64_t first_row = std::max<int64_t>(-offset, 0);
  const int64_t first_column = std::max<int64_t>(offset, 0);
  if (x.rank() == 2) {
    const int64_t length =
        std::max<int64_t>(std::min(shape[0] - first_row, shape[1] - first_column), 0);
    const Var steps = iota(context.builder(), length) * (shape[1] + 1);
    return {
        gather(reshape(x, {shape.product()}), steps + (first_row * shape[1] + first_column), 0)};
  }
  const int64_t side = shape[0] + first_row + first_column;
  const Var columns = iota(context.builder(), side);
  const Var on_diagonal = binary(BinaryFunction::equal, unsqueeze(columns, {1}) + offset, columns);
  const Var zero = scalar_like(x, 0);
  const Var by_column =
      concat({broadcast_to(zero, {first_column}), x, broadcast_to(zero, {first_row})}, 0);
  return {where(on_diagonal, by_column, zero)};
}

std::vector<Var> CrossProduct::expand(const ExpandContext& context) const {
  const Var a = move_axis(context.input(0), axis_a, -1);
  const Var b = move_axis(context.input(1), axis_b, -1);
  require(a.shape().back() == 3 && b.shape().back() == 3, "the vectors must have 3 elements");
  const auto next = [&](Var v) { return gather(v, ints(context.builder(), {1, 2, 0}), -1); };
  const Var forward = a * next(b);
  return {move_axis(next(forward - next(a) * b), -1, axis_result)};
}

}  // namespace wrenlite::ops

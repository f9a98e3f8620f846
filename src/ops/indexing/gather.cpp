#include "ops/indexing/gather.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// For operators that keep the rank and change one extent, in whatever order the input has.
void keep_order(LayoutContext& context) {
  context.produce(0, LayoutRule::dense(context.accept_dense(0)));
}

}  // namespace

std::vector<Var> Gather::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const Var indices = context.input(1);
  require(is_integer(indices.dtype()), "indices must be integers, not {}", indices.dtype());
  if (indices.constant() && indices.rank() == 0) {
    const int64_t extent = x.shape()[x.shape().resolve_axis(axis)];
    // It stays negative, so that the slice is the same for any extent.
    const int64_t index = indices.constant().to_int();
    checked_index(index, extent);
    return {squeeze(slice(x, axis, index, index == -1 ? INT64_MAX : index + 1), {axis})};
  }
  if (indices.dtype() != DType::i64) return {gather(x, cast(indices, DType::i64), axis)};
  return {};
}

void Gather::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  const int along = x.shape.resolve_axis(axis);
  Shape shape = x.shape.slice(0, along);
  shape.append(context.input(1).shape);
  shape.append(x.shape.slice(along + 1, x.shape.rank()));
  context.set_output(0, {x.dtype, shape});
}

void Gather::layout(LayoutContext& context) const {
  if (context.input(1).shape.rank() == 1) keep_order(context);
}

dnn::Kernel Gather::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const AxisSplit split = x.split_in_memory(x.shape.resolve_axis(axis));
  return context.kernels().gather(
      dnn::Picks::slices(x.dtype, split, context.input(1).shape.product()));
}

std::vector<Var> Resample::expand(const ExpandContext& context) const {
  return widen_half_floats(context, *this);
}

void Resample::infer(InferContext& context) const {
  TensorType y = context.input(0, DType::f32);
  const int along = y.shape.resolve_axis(axis);
  const Shape table = context.input(1, DType::i64).shape;
  require(table.rank() == 2 && context.input(2, DType::f32).shape == table,
          "the indices and weights must be matrices of one shape");
  for (const int64_t index : context.ints(1)) {
    require(checked_index(index, y.shape[along]) == index, "index {} is negative", index);
  }
  y.shape[along] = table[0];
  context.set_output(0, y);
}

void Resample::layout(LayoutContext& context) const { keep_order(context); }

double Resample::operation_count(const NodeOperands& operands) const {
  return 2 * elements(operands.output(0)) * operands.input(1).shape.back();
}

dnn::Kernel Resample::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const Shape& table = context.input(1).shape;
  return context.kernels().resample(
      {x.split_in_memory(x.shape.resolve_axis(axis)), table[0], table[1]});
}

}  // namespace wrenlite::ops

#include "ops/indexing/scatter.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum ScatterElements::Input;

Shape elements_shape(const Shape& x, const Shape& indices, int64_t axis) {
  const int along = x.resolve_axis(axis);
  bool fits = indices.rank() == x.rank();
  for (int i = 0; fits && i < x.rank(); ++i) fits = i == along || indices[i] <= x[i];
  require(fits, "the indices {} do not suit the input {}", indices, x);
  return indices;
}

dnn::Picks pick_elements(const BindContext& context, int64_t axis) {
  const Layout& x = context.input(kX);
  auto picks = dnn::Picks::elements(x, context.input(kIndices).shape, x.shape.resolve_axis(axis));
  picks.tuple_strides = context.input(kIndices).strides;
  picks.constant_indices = context.constant(kIndices);
  return picks;
}

/// Indices that are broadcast along the last axis pick whole rows, and are read as they are.
void accept_broadcast_indices(LayoutContext& context) {
  if (!context.constant(kIndices) && context.input(kIndices).strides.back() == 0)
    context.accept_any(kIndices);
}

Shape tuples_shape(const Shape& x, const Shape& indices, int64_t batch_axes) {
  require(batch_axes >= 0 && batch_axes < indices.rank() &&
              indices.back() <= x.rank() - batch_axes &&
              indices.slice(0, batch_axes) == x.slice(0, batch_axes),
          "the indices {} do not suit the input {} with {} batch axes", indices, x, batch_axes);
  Shape shape = indices.slice(0, indices.rank() - 1);
  shape.append(x.slice(batch_axes + indices.back(), x.rank()));
  return shape;
}

dnn::Picks pick_tuples(const BindContext& context, int batch_axes) {
  auto picks = dnn::Picks::tuples(context.input(kX), context.input(kIndices).shape, batch_axes);
  picks.constant_indices = context.constant(kIndices);
  return picks;
}

/// Kernels take int64 indices, and do arithmetic only on float32 and the 64-bit types.
std::vector<Var> with_kernel_types(const ExpandContext& context, const Operator& op,
                                   Combine combine = Combine::replace) {
  const DType dtype = context.input(kX).dtype();
  const DType index_dtype = context.input(kIndices).dtype();
  require(is_integer(index_dtype), "indices must be integers, not {}", index_dtype);
  DType wide = dtype;
  if (combine != Combine::replace && element_bytes(dtype) < 8) {
    wide = is_float(dtype) ? DType::f32 : DType::i64;
  }
  if (wide == dtype && index_dtype == DType::i64) return {};
  std::vector<Var> inputs = context.inputs();
  inputs[kIndices] = cast(inputs[kIndices], DType::i64);
  for (Var& input : inputs) {
    if (input && input.dtype() == dtype && &input != &inputs[kIndices]) input = cast(input, wide);
  }
  return {cast(context.builder().add(op, inputs), dtype)};
}

void infer_scatter(InferContext& context, const Shape& selected) {
  const TensorType x = context.input(kX);
  const Shape updates = context.input(kUpdates, x.dtype).shape;
  require(updates == selected, "the updates must have shape {}, not {}", selected, updates);
  context.set_output(0, x);
}

void lay_out_scatter(LayoutContext& context, Combine combine) {
  context.may_overwrite(kX);
  if (combine == Combine::replace) context.may_update_state({.overwrites = true});
}

}  // namespace

std::vector<Var> GatherElements::expand(const ExpandContext& context) const {
  return with_kernel_types(context, *this);
}

void GatherElements::infer(InferContext& context) const {
  const TensorType x = context.input(kX);
  context.set_output(0, {x.dtype, elements_shape(x.shape, context.input(kIndices).shape, axis)});
}

void GatherElements::layout(LayoutContext& context) const { accept_broadcast_indices(context); }

dnn::Kernel GatherElements::bind(const BindContext& context) const {
  return context.kernels().gather(pick_elements(context, axis));
}

std::vector<Var> GatherND::expand(const ExpandContext& context) const {
  return with_kernel_types(context, *this);
}

void GatherND::infer(InferContext& context) const {
  const TensorType x = context.input(kX);
  context.set_output(0,
                     {x.dtype, tuples_shape(x.shape, context.input(kIndices).shape, batch_axes)});
}

dnn::Kernel GatherND::bind(const BindContext& context) const {
  return context.kernels().gather(pick_tuples(context, batch_axes));
}

std::vector<Var> ScatterElements::expand(const ExpandContext& context) const {
  return with_kernel_types(context, *this, combine);
}

void ScatterElements::infer(InferContext& context) const {
  infer_scatter(context,
                elements_shape(context.input(kX).shape, context.input(kIndices).shape, axis));
}

void ScatterElements::layout(LayoutContext& context) const {
  accept_broadcast_indices(context);
  lay_out_scatter(context, combine);
}

dnn::Kernel ScatterElements::bind(const BindContext& context) const {
  return context.kernels().scatter(
      {pick_elements(context, axis), context.input(kX).shape.product(), combine});
}

std::vector<Var> ScatterND::expand(const ExpandContext& context) const {
  return with_kernel_types(context, *this, combine);
}

void ScatterND::infer(InferContext& context) const {
  infer_scatter(context, tuples_shape(context.input(kX).shape, context.input(kIndices).shape, 0));
}

void ScatterND::layout(LayoutContext& context) const { lay_out_scatter(context, combine); }

dnn::Kernel ScatterND::bind(const BindContext& context) const {
  return context.kernels().scatter(
      {pick_tuples(context, 0), context.input(kX).shape.product(), combine});
}

}  // namespace wrenlite::ops

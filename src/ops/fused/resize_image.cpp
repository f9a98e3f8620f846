#include "ops/fused/resize_image.h"

#include <algorithm>

#include "dnn/core/image_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

int first_axis_of(const ResizeImage& op, const NodeOperands& operands) {
  return op.axis - (operands.has_input(ResizeImage::kRows) ? 1 : 0);
}

/// An image keeps its channels last, and so does one pixel, which is in both orders.
bool keeps_channels_last(const ResizeImage& op, const NodeOperands& operands) {
  const Layout& x = operands.input(ResizeImage::kX);
  return first_axis_of(op, operands) >= 2 && x.shape[1] > 1 &&
         (x.strides[1] == 1 || x.shape.slice(2, x.shape.rank()).product() == 1);
}

/// Whether the result can be written straight into a concatenation of channels.
bool may_have_gaps(const ResizeImage& op, const NodeOperands& operands) {
  const Layout& y = operands.output(0);
  return keeps_channels_last(op, operands) && op.axis == y.shape.rank() - 1 &&
         y.shape[1] * element_bytes(y.dtype) >= dnn::ResizeProblem::kWidePixelBytes;
}

}  // namespace

void ResizeImage::infer(InferContext& context) const {
  TensorType y = context.input(kX);
  // Asking for the tables makes them constants in bind().
  for (size_t i = kColumns; i < context.input_count(); ++i) {
    if (context.has_input(i)) context.value(i);
  }
  y.shape[axis] = context.input(kColumns).shape[0];
  if (context.has_input(kRows)) y.shape[axis - 1] = context.input(kRows).shape[0];
  context.set_output(0, {blends ? DType::f32 : y.dtype, y.shape});
}

void ResizeImage::layout(LayoutContext& context) const {
  const int rank = context.output(0).shape.rank();
  const AxisOrder order =
      keeps_channels_last(*this, context) ? channels_last(rank) : row_major(rank);
  context.accept(kX, LayoutRule::dense(order));
  context.produce(
      0, may_have_gaps(*this, context) ? LayoutRule::rows(order) : LayoutRule::dense(order));
}

double ResizeImage::operation_count(const NodeOperands& operands) const {
  if (!blends) return 0;
  const int64_t row_taps = operands.has_input(kRows) ? operands.input(kRows).shape[1] : 0;
  return 2 * elements(operands.output(0)) * (row_taps + operands.input(kColumns).shape[1]);
}

dnn::Kernel ResizeImage::bind(const BindContext& context) const {
  const Layout& x = context.input(kX);
  const Layout& y = context.output(0);
  const auto taps = [&](int along, Input indices, Input weights) {
    return dnn::AxisTaps{x.shape[along], y.shape[along], context.constant(indices),
                         context.constant(weights)};
  };
  AxisSplit split = split_axes(x.shape, first_axis_of(*this, context), axis + 1);
  if (keeps_channels_last(*this, context)) {
    split.outer /= x.shape[1];
    split.inner *= x.shape[1];
  }
  const bool has_gaps = may_have_gaps(*this, context);
  return context.kernels().image().resize(
      {.dtype = x.dtype,
       .images = split.outer,
       .rows = context.has_input(kRows) ? taps(axis - 1, kRows, kRowWeights) : dnn::AxisTaps{},
       .columns = taps(axis, kColumns, kColumnWeights),
       .channels = split.inner,
       .y_pitch = has_gaps ? y.row_pitch(channels_last(y.shape.rank())).value() : split.inner},
      context.threads());
}

Var resize_image(Var x, const std::vector<AxisTable>& tables) {
  // From the innermost axis: the outer ones move whole rows, so they should have more to do.
  std::vector<std::pair<AxisTable, AxisTable>> shrinking;
  std::vector<std::pair<AxisTable, AxisTable>> growing;
  const auto table_for = [&](int axis) {
    const auto found = std::ranges::find(tables, axis, &AxisTable::axis);
    return found != tables.end() ? *found : AxisTable{};
  };
  const auto scale = [&](const AxisTable& table) {
    return table.indices ? 1.0 * table.indices.shape()[0] / x.shape()[table.axis] : 1;
  };
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const AxisTable columns = table_for(axis);
    if (!columns.indices) continue;
    const AxisTable rows = table_for(--axis);
    (scale(columns) * scale(rows) < 1 ? shrinking : growing).emplace_back(columns, rows);
  }
  shrinking.insert(shrinking.end(), growing.begin(), growing.end());
  for (const auto& [columns, rows] : shrinking) {
    const auto blends = static_cast<bool>(columns.weights);
    if (blends && (x.dtype() != DType::u8 || !rows.indices)) x = cast(x, DType::f32);
    x = x.builder().add(ResizeImage{columns.axis, blends},
                        {x, columns.indices, columns.weights, rows.indices, rows.weights});
  }
  return x;
}

}  // namespace wrenlite::ops

#include "ops/image/resize.h"

#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "ops/fused/resize_image.h"
#include "ops/indexing/gather.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum Resize::Input;

// The tables of an axis are made while planning, so their size is bounded.
constexpr double kMaxTableEntries = 1 << 28;
constexpr int64_t kOutputsPerCheckpoint = 256;

struct Axis {
  int index = 0;
  int64_t input = 0;
  int64_t output = 0;
  double scale = 1;
  /// The output's extent before it was rounded.
  double exact_output = 0;
  double region_start = 0;
  double region_end = 1;
};

std::vector<double> optional_list(const ExpandContext& context, size_t index, size_t count) {
  if (!context.has_input(index) || context.input(index).shape().contains(0)) return {};
  std::vector<double> values = context.value(index).to_doubles();
  require(values.size() == count, "input {} has {} values, not {}", index, values.size(), count);
  return values;
}

std::vector<Axis> describe_axes(const Resize& op, const ExpandContext& context) {
  const Shape shape = context.input(kX).shape();
  const Dims indices =
      op.axes.rank() > 0 ? resolve_axes(op.axes, shape.rank()) : Dims::iota(shape.rank());
  const size_t count = indices.rank();
  const std::vector<double> scales = optional_list(context, kScales, count);
  const std::vector<double> extents = optional_list(context, kExtents, count);
  require(scales.empty() != extents.empty(), "it needs either scales or sizes");
  std::vector<double> region;
  if (op.coordinates == Resize::Coordinates::crop)
    region = optional_list(context, kRegion, 2 * count);

  std::vector<Axis> axes(count);
  double least = HUGE_VAL;
  double most = 0;
  for (size_t i = 0; i < count; ++i) {
    axes[i] = {.index = static_cast<int>(indices[i]), .input = shape[indices[i]]};
    if (!region.empty()) {
      axes[i].region_start = region[i];
      axes[i].region_end = region[count + i];
    }
    if (axes[i].input > 0) axes[i].scale = scales.empty() ? extents[i] / axes[i].input : scales[i];
    least = std::min(least, axes[i].scale);
    most = std::max(most, axes[i].scale);
  }
  for (size_t i = 0; i < count; ++i) {
    Axis& axis = axes[i];
    double output = 0;
    if (!scales.empty()) {
      axis.exact_output = axis.scale * axis.input;
      // In float, as in ONNX's shape inference: 10 * 0.7f must give 7.
      output = static_cast<float>(axis.exact_output);
    } else if (op.aspect == Resize::Aspect::stretch) {
      output = axis.exact_output = extents[i];
    } else {
      axis.scale = op.aspect == Resize::Aspect::not_larger ? least : most;
      axis.exact_output = axis.scale * axis.input;
      output = axis.exact_output + 0.5;
    }
    require(output >= 0 && output <= kMaxTableEntries && (axis.input > 0 || output < 1),
            "cannot resize an axis of {} to {}", axis.input, output);
    axis.output = static_cast<int64_t>(output);
  }
  return axes;
}

double source_position(const Resize& op, const Axis& axis, int64_t o) {
  using enum Resize::Coordinates;
  // Dividing last keeps exact ties exact.
  const auto unscaled = [&](double position) { return position * axis.input / axis.exact_output; };
  const double last = axis.input - 1;
  switch (op.coordinates) {
    case half_pixel: break;
    case half_pixel_symmetric:
      return axis.input * (1 - axis.output / axis.exact_output) / 2 + unscaled(o + 0.5) - 0.5;
    case half_pixel_or_first:
      if (axis.output == 1) return 0;
      break;
    case align_corners: return axis.output == 1 ? 0 : o * last / (axis.output - 1);
    case asymmetric: return unscaled(o);
    case half_pixel_unshifted: return unscaled(o + 0.5);
    case crop: {
      const double span = (axis.region_end - axis.region_start) * last;
      return axis.region_start * last +
             (axis.output == 1 ? span / 2 : o * span / (axis.output - 1));
    }
  }
  return unscaled(o + 0.5) - 0.5;
}

int64_t clamped(double position, const Axis& axis) {
  return position > 0 ? static_cast<int64_t>(std::min<double>(position, axis.input - 1)) : 0;
}

AxisTable nearest_table(const Resize& op, Builder& builder, const Axis& axis) {
  const auto rounded = [&](double position) {
    switch (op.rounding) {
      case Resize::Rounding::half_down: return std::ceil(position - 0.5);
      case Resize::Rounding::half_up: return std::floor(position + 0.5);
      case Resize::Rounding::down: return std::floor(position);
      case Resize::Rounding::up: return std::ceil(position);
      default: return axis.scale < 1 ? std::ceil(position) : std::floor(position);
    }
  };
  const Tensor indices({DType::i64, {axis.output, 1}});
  const std::span sources = indices.elements<int64_t>();
  for (int64_t o = 0; o < axis.output; ++o) {
    // A scale such as 0.6f is slightly off; in float, positions meant to be whole come out whole.
    sources[o] = clamped(rounded(static_cast<float>(source_position(op, axis, o))), axis);
  }
  return {axis.index, builder.constant(indices)};
}

AxisTable filter_table(const Resize& op, Builder& builder, const Axis& axis, DType dtype) {
  const double stretch = op.antialias && axis.output > 0 ? std::min(axis.scale, 1.0) : 1;
  const double reach = std::ceil((op.interpolation == Interpolation::cubic ? 2 : 1) / stretch);
  require(2 * reach * axis.output <= kMaxTableEntries, "the filter is too large");
  const auto taps = static_cast<int64_t>(2 * reach);
  const Tensor indices({DType::i64, {axis.output, taps}});
  const Tensor weights({dtype, indices.shape()});
  int64_t* source = indices.elements<int64_t>().data();
  void* factors = weights.data();
  std::vector<double> row(taps);
  for (int64_t o = 0; o < axis.output; ++o) {
    if (o % kOutputsPerCheckpoint == 0) checkpoint();
    const double centre = source_position(op, axis, o);
    const double first = std::floor(centre) - reach + 1;
    double sum = 0;
    for (int64_t t = 0; t < taps; ++t) {
      const double position = first + t;
      const bool is_dropped = op.exclude_outside && (position < 0 || position >= axis.input);
      const double distance = (position - centre) * stretch;
      sum += row[t] =
          is_dropped ? 0 : dnn::filter_weight(op.interpolation, distance, op.cubic_coefficient);
      // A tap without weight must not bring in a neighbour's infinity or NaN.
      *source++ = clamped(row[t] == 0 ? std::round(centre) : position, axis);
    }
    for (int64_t t = 0; t < taps; ++t) {
      const double weight = sum != 0 && sum != 1 ? row[t] / sum : row[t];
      if (dtype == DType::f32) {
        static_cast<float*>(factors)[o * taps + t] = static_cast<float>(weight);
      } else {
        static_cast<double*>(factors)[o * taps + t] = weight;
      }
    }
  }
  return {axis.index, builder.constant(indices), builder.constant(weights)};
}

/// With operators that have gradients and GPU kernels.
Var resize_axis(Var x, const AxisTable& table) {
  if (!table.weights) return gather(x, squeeze(table.indices, {1}), table.axis);
  x = cast_like(x, table.weights);
  if (x.dtype() == DType::f32)
    return x.builder().add(Resample{table.axis}, {x, table.indices, table.weights});
  Shape spread = table.weights.shape();
  spread.append(Dims::filled(x.rank() - 1 - table.axis, 1));
  const Var terms = gather(x, table.indices, table.axis) * reshape(table.weights, spread);
  return reduce(Reduction::sum, terms, {table.axis + 1}, false);
}

Var extrapolated(const Resize& op, Var y, const Axis& axis) {
  Shape shape = Dims::filled(y.rank(), 1);
  shape[axis.index] = axis.output;
  const Tensor is_inside({DType::boolean, shape});
  for (int64_t o = 0; o < axis.output; ++o) {
    const auto position = static_cast<float>(source_position(op, axis, o));
    is_inside.elements<bool>()[o] = position >= 0 && position <= axis.input - 1;
  }
  return where(y.builder().constant(is_inside), y, scalar_like(y, op.extrapolation));
}

bool is_unchanged(const Axis& axis) {
  return axis.exact_output == axis.input && axis.region_start == 0 && axis.region_end == 1;
}

}  // namespace

std::vector<Var> Resize::expand(const ExpandContext& context) const {
  const DType dtype = context.input(kX).dtype();
  std::vector<Axis> changed = describe_axes(*this, context);
  std::erase_if(changed, is_unchanged);
  const bool blends = interpolation != Interpolation::nearest && !changed.empty();
  const DType wide = dtype == DType::f32 || element_bytes(dtype) <= 2 ? DType::f32 : DType::f64;
  // Axes that shrink go first. Of the others, the outer ones move whole rows, so they go last.
  std::vector<AxisTable> tables;
  for (const Axis& axis : changed) {
    const auto shrinks = [&](const AxisTable& t) {
      return t.indices.shape()[0] < context.input(kX).shape()[t.axis];
    };
    tables.insert(std::ranges::find_if_not(tables, shrinks),
                  blends ? filter_table(*this, context.builder(), axis, wide)
                         : nearest_table(*this, context.builder(), axis));
  }

  Var y = context.input(kX);
  if (context.allows_fused_operators() && (!blends || wide == DType::f32)) {
    y = resize_image(y, tables);
  } else {
    for (const AxisTable& table : tables) y = resize_axis(y, table);
  }
  if (blends) y = cast(is_float(dtype) ? y : unary(UnaryFunction::round_even, y), dtype);
  for (const Axis& axis : changed) {
    if (coordinates == Coordinates::crop) y = extrapolated(*this, y, axis);
  }
  return {y};
}

}  // namespace wrenlite::ops

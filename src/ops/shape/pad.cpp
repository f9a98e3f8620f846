#include "ops/shape/pad.h"

#include <algorithm>

#include "ops/fused/resize_image.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

// A table of this length is made while planning.
constexpr int64_t kMaxCopiedBorder = 1 << 24;

int64_t source_of(PadMode mode, int64_t position, int64_t extent) {
  if (position >= 0 && position < extent) return position;
  if (mode == PadMode::edge || extent == 1) return std::clamp<int64_t>(position, 0, extent - 1);
  const int64_t period = mode == PadMode::wrap ? extent : 2 * (extent - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < extent ? phase : period - phase;
}

/// Where positions [first, first + shape[0]) of a padded axis come from.
Var sources_for(PadMode mode, Var x, int axis, int64_t first, const Shape& shape) {
  const int64_t extent = x.shape()[axis];
  require(extent > 0, "an empty axis can only be padded with a constant");
  require(shape[0] <= kMaxCopiedBorder, "a border of {} is past the limit of {}", shape[0],
          kMaxCopiedBorder);
  const Tensor sources({DType::i64, shape});
  for (int64_t& source : sources.elements<int64_t>()) source = source_of(mode, first++, extent);
  return x.builder().constant(sources);
}

/// The padding at positions [first, first + count) of an axis.
Var border(PadMode mode, Var x, Var value, int axis, int64_t first, int64_t count) {
  if (mode != PadMode::constant) return gather(x, sources_for(mode, x, axis, first, {count}), axis);
  Shape shape = x.shape();
  shape[axis] = count;
  return broadcast_to(value, shape);
}

/// As a Concat, so that the planner can have x written straight into its place.
Var pad_axis(PadMode mode, Var x, Var value, int axis, int64_t before, int64_t after) {
  const int64_t extent = x.shape()[axis];
  require(before >= -extent && after >= -extent && checked_add(before, after) >= -extent,
          "pads of {} and {} cut more than an axis of {}", before, after, extent);
  const int64_t begin = std::max<int64_t>(-before, 0);
  const int64_t end = extent + std::min<int64_t>(after, 0);
  if (before < 0 || after < 0) x = slice(x, axis, begin, end);
  std::vector<Var> parts;
  if (before > 0) parts.push_back(border(mode, x, value, axis, -before, before));
  parts.push_back(x);
  if (after > 0) parts.push_back(border(mode, x, value, axis, x.shape()[axis], after));
  return concat(parts, axis);
}

/// Borders that are copied along several axes are quicker in one pass. Otherwise returns nothing.
Var pad_in_one_pass(PadMode mode, Var x, const Dims& axes, const std::vector<int64_t>& pads) {
  Dims padded;
  for (int i = 0; i < axes.rank(); ++i) {
    const auto [least, most] = std::minmax(pads[i], pads[axes.rank() + i]);
    if (least < 0 || (most > 0 && std::max(most, x.shape()[axes[i]]) > kMaxCopiedBorder / 3))
      return {};
    if (most > 0) padded.push_back(i);
  }
  if (mode == PadMode::constant || padded.rank() < 2) return {};
  std::vector<AxisTable> tables;
  for (const int64_t i : padded) {
    const auto axis = static_cast<int>(axes[i]);
    const int64_t extent = pads[i] + x.shape()[axis] + pads[axes.rank() + i];
    tables.push_back({axis, sources_for(mode, x, axis, -pads[i], {extent, 1})});
  }
  return resize_image(x, tables);
}

}  // namespace

std::vector<Var> Pad::expand(const ExpandContext& context) const {
  Var y = context.input(0);
  const std::vector<int64_t> pads = context.ints(1);
  const Dims axes =
      context.has_input(3) ? resolve_axes(context.dims(3), y.rank()) : Dims::iota(y.rank());
  require(std::ssize(pads) == int64_t{2} * axes.rank(), "{} pads do not suit {} axes", pads.size(),
          axes.rank());
  if (context.allows_fused_operators()) {
    if (const Var padded = pad_in_one_pass(mode, y, axes, pads)) return {padded};
  }
  const Var value = context.has_input(2) ? reshape(context.input(2), {}) : scalar_like(y, 0);
  for (int i = axes.rank() - 1; i >= 0; --i) {
    y = pad_axis(mode, y, value, axes[i], pads[i], pads[axes.rank() + i]);
  }
  return {y};
}

std::vector<Var> CenterCropPad::expand(const ExpandContext& context) const {
  Var y = context.input(0);
  const Dims extents = context.dims(1);
  const Dims along = axes.rank() > 0 ? resolve_axes(axes, y.rank()) : Dims::iota(y.rank());
  require(extents.rank() == along.rank(), "the extents {} do not suit the axes {}", extents, along);
  for (int i = 0; i < along.rank(); ++i) {
    const int64_t growth = checked_add(extents[i], -y.shape()[along[i]]);
    y = pad_axis(PadMode::constant, y, scalar_like(y, 0), along[i], growth / 2,
                 growth - growth / 2);
  }
  return {y};
}

}  // namespace wrenlite::ops

#include "ops/shape/pad.h"

#include <algorithm>
#include <utility>

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

// A table of this length is made while planning.
constexpr int64_t kMaxCopiedBorder = 1 << 24;

int64_t source_of(PadMode mode, int64_t position, int64_t extent) {
  if (mode == PadMode::edge || extent == 1) return std::clamp<int64_t>(position, 0, extent - 1);
  const int64_t period = mode == PadMode::wrap ? extent : 2 * (extent - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < extent ? phase : period - phase;
}

/// The padding at positions [first, first + count) of an axis.
Var border(PadMode mode, Var x, Var value, int axis, int64_t first, int64_t count) {
  Shape shape = x.shape();
  const int64_t extent = std::exchange(shape[axis], count);
  if (mode == PadMode::constant) return broadcast_to(value, shape);
  require(extent > 0, "an empty axis can only be padded with a constant");
  require(count <= kMaxCopiedBorder, "a border of {} is past the limit of {}", count,
          kMaxCopiedBorder);
  const Tensor sources({DType::i64, {count}});
  for (int64_t& source : sources.elements<int64_t>()) source = source_of(mode, first++, extent);
  return gather(x, x.builder().constant(sources), axis);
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

}  // namespace

std::vector<Var> Pad::expand(const ExpandContext& context) const {
  Var y = context.input(0);
  const std::vector<int64_t> pads = context.ints(1);
  const Dims axes =
      context.has_input(3) ? resolve_axes(context.dims(3), y.rank()) : Dims::iota(y.rank());
  require(std::ssize(pads) == int64_t{2} * axes.rank(), "{} pads do not suit {} axes", pads.size(),
          axes.rank());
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

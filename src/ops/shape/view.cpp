#include "ops/shape/view.h"

#include <algorithm>

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

Dims resolved_permutation(const Dims& permutation, const Shape& shape) {
  if (permutation.rank() == 0) {
    Dims reversed = Dims::iota(shape.rank());
    std::reverse(reversed.begin(), reversed.end());
    return reversed;
  }
  require(permutation.rank() == shape.rank(), "{} is no permutation of the axes of {}", permutation,
          shape);
  return resolve_axes(permutation, shape.rank());
}

/// A slice, for every axis.
struct Region {
  Dims starts;
  Dims steps;
  Shape shape;
};

template <class Context>
Region sliced_region(const Context& context) {
  const Shape from = context.input(0).shape;
  const Dims starts = context.dims(1);
  const Dims ends = context.dims(2);
  const int count = starts.rank();
  const Dims axes =
      resolve_axes(context.has_input(3) ? context.dims(3) : Dims::iota(count), from.rank());
  const Dims steps = context.has_input(4) ? context.dims(4) : Dims::filled(count, 1);
  require(ends.rank() == count && axes.rank() == count && steps.rank() == count,
          "the starts {}, ends {}, axes {} and steps {} differ in length", starts, ends, axes,
          steps);

  Region region{Dims::filled(from.rank(), 0), Dims::filled(from.rank(), 1), from};
  for (int i = 0; i < count; ++i) {
    const int64_t extent = from[axes[i]];
    require(steps[i] != 0, "a step cannot be 0");
    if (extent == 0) continue;
    // Clamped first, because exporters write "to the end" with the extremes of int64.
    const int64_t step = std::clamp(steps[i], -extent, extent);
    const int64_t last = step > 0 ? extent : extent - 1;
    const auto position = [&](int64_t index, int64_t first) {
      return std::clamp(index < 0 ? index + extent : index, first, last);
    };
    const int64_t start = position(starts[i], 0);
    const int64_t distance =
        step > 0 ? position(ends[i], 0) - start : start - position(ends[i], -1);
    region.starts[axes[i]] = start;
    region.shape[axes[i]] = distance > 0 ? ceil_div(distance, std::abs(step)) : 0;
    region.steps[axes[i]] = region.shape[axes[i]] > 1 ? step : 1;
  }
  return region;
}

}  // namespace

void Transpose::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  context.set_output(0, {x.dtype, x.shape.permuted(resolved_permutation(permutation, x.shape))});
}

void Transpose::layout(LayoutContext& context) const {
  const Layout x = context.accept_any(0);
  context.make_view(0, x.strides.permuted(resolved_permutation(permutation, x.shape)));
}

void Slice::infer(InferContext& context) const {
  context.set_output(0, {context.input(0).dtype, sliced_region(context).shape});
}

void Slice::layout(LayoutContext& context) const {
  const Region region = sliced_region(context);
  Strides strides = context.accept_any(0).strides;
  int64_t offset = 0;
  for (int axis = 0; axis < strides.rank() && context.has_work(); ++axis) {
    offset += region.starts[axis] * strides[axis];
    strides[axis] *= region.steps[axis];
  }
  context.make_view(offset, strides);
}

void Expand::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  context.set_output(0, {x.dtype, broadcast(x.shape, context.dims(1))});
}

void Expand::layout(LayoutContext& context) const {
  context.make_view(0, context.accept_any(0).broadcast_strides(context.output(0).shape));
}

std::vector<Var> Split::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const int64_t extent = x.shape()[x.shape().resolve_axis(axis)];
  const auto parts = static_cast<int64_t>(context.output_count());
  require(parts > 0, "it has no outputs");
  std::vector<int64_t> sizes(parts, ceil_div(extent, parts));
  sizes.back() = extent - sizes[0] * (parts - 1);
  if (context.has_input(1)) sizes = context.ints(1);
  require(std::ssize(sizes) == parts, "{} sizes do not suit {} outputs", sizes.size(), parts);

  std::vector<Var> outputs;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    require(size >= 0 && size <= extent - start, "a part of {} does not fit into {}", size,
            x.shape());
    outputs.push_back(slice(x, axis, start, start + size));
    start += size;
  }
  require(start == extent, "the parts add up to {}, not {}", start, extent);
  return outputs;
}

void Copy::infer(InferContext& context) const { context.set_output(0, context.input(0)); }

dnn::Kernel Copy::bind(const BindContext& context) const {
  return context.kernels().copy({context.input(0), context.output(0)});
}

}  // namespace wrenlite::ops

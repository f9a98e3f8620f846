#include "ops/layers/window.h"

namespace wrenlite::ops {
namespace {

// Far above any real model, and low enough that no window arithmetic can overflow.
constexpr int64_t kMaxWindowAttribute = int64_t{1} << 24;

}  // namespace

int64_t window_attribute(std::string_view name, const Dims& values, int rank, int index,
                         int64_t least) {
  if (values.rank() == 0) return least;
  require(values.rank() == rank, "{} {} do not suit {} spatial axes", name, values, rank);
  require(values[index] >= least && values[index] <= kMaxWindowAttribute,
          "{} {} must be from {} to {}", name, values, least, kMaxWindowAttribute);
  return values[index];
}

dnn::WindowAxis& spatial_axis(dnn::Window& window, int rank, int index) {
  const int from_end = rank - index;
  return from_end == 1 ? window.width : from_end == 2 ? window.height : window.depth;
}

dnn::Window WindowSpec::describe_axes(const Shape& x, const Dims& kernel) const {
  const int rank = kernel.rank();
  require(rank >= 1 && rank <= 3, "a kernel must have 1 to 3 spatial axes, not {}", rank);
  require(x.rank() == rank + 2, "a {}-D kernel needs an input of rank {}, not {}", rank, rank + 2,
          x);
  dnn::Window window;
  for (int i = 0; i < rank; ++i) {
    spatial_axis(window, rank, i) = {
        .input = x[i + 2],
        .kernel = window_attribute("the kernel's extents", kernel, rank, i, 1),
        .stride = window_attribute("the strides", strides, rank, i, 1),
        .dilation = window_attribute("the dilations", dilations, rank, i, 1),
        .pad_begin = window_attribute("the pads", pads_begin, rank, i, 0),
        .pad_end = window_attribute("the pads", pads_end, rank, i, 0)};
  }
  kernel.product();
  return window;
}

dnn::Window WindowSpec::slide(const Shape& x, const Dims& kernel, bool ceil_mode) const {
  dnn::Window window = describe_axes(x, kernel);
  for (int i = 0; i < kernel.rank(); ++i) {
    dnn::WindowAxis& axis = spatial_axis(window, kernel.rank(), i);
    const int64_t reach = (axis.kernel - 1) * axis.dilation + 1;
    if (auto_pad != AutoPad::none) {
      const int64_t last_start = (ceil_div(axis.input, axis.stride) - 1) * axis.stride;
      const int64_t total = std::max<int64_t>(last_start + reach - axis.input, 0);
      axis.pad_begin = (auto_pad == AutoPad::same_upper ? total : total + 1) / 2;
      axis.pad_end = total - axis.pad_begin;
    }
    const int64_t room = axis.pad_begin + axis.input + axis.pad_end - reach;
    const int64_t rounded_room = ceil_mode ? room + axis.stride - 1 : room;
    require(rounded_room >= 0, "the input {} is too small for a window of {} on axis {}", x, reach,
            i + 2);
    axis.output = rounded_room / axis.stride + 1;
    if (ceil_mode && axis.source(axis.output - 1, 0) >= axis.input) --axis.output;
  }
  return window;
}

Shape window_output_shape(dnn::Window window, const Shape& x, int64_t channels) {
  Shape shape = {x[0], channels};
  for (int i = 0; i < x.rank() - 2; ++i)
    shape.push_back(spatial_axis(window, x.rank() - 2, i).output);
  return shape;
}

int64_t pixel_pitch(const Layout& image) {
  return image.row_pitch(channels_last(image.shape.rank())).value();
}

}  // namespace wrenlite::ops

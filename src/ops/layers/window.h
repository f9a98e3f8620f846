#pragma once

#include "dnn/core/window.h"

namespace wrenlite::ops {

enum class AutoPad : uint8_t {
  none,
  same_upper,  ///< pads until output = ceil(input / stride); an odd element goes at the end
  same_lower,  ///< the same, with the odd element at the beginning
};

/// How a kernel slides over 1 to 3 spatial axes. An empty list means 1s, or 0s for the padding.
struct WindowSpec {
  Dims strides;
  Dims dilations;
  Dims pads_begin;
  Dims pads_end;
  AutoPad auto_pad = AutoPad::none;

  bool operator==(const WindowSpec&) const = default;
  /// Verifies the attributes against an input {N, C, space...}. The outputs' extents are not set.
  dnn::Window describe_axes(const Shape& x, const Dims& kernel) const;
  /// As describe_axes(), with the padding and output of a convolution or pooling.
  dnn::Window slide(const Shape& x, const Dims& kernel, bool ceil_mode = false) const;
};

/// Axis `index` of a window with `rank` spatial axes.
dnn::WindowAxis& spatial_axis(dnn::Window& window, int rank, int index);

/// {N, channels, the window's outputs...} for an input of shape `x`.
Shape window_output_shape(dnn::Window window, const Shape& x, int64_t channels);

/// Entry `index` of a per-axis attribute, verified.
int64_t window_attribute(std::string_view name, const Dims& values, int rank, int index,
                         int64_t least);

/// The pixel stride of an operand that was laid out as rows in channels-last order.
int64_t pixel_pitch(const Layout& image);

}  // namespace wrenlite::ops

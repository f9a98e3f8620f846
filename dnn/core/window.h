#pragma once

#include <algorithm>
#include <array>

#include "dnn/core/arithmetic.h"
#include "dnn/core/elementwise.h"
#include "dnn/core/tensor.h"

/// Problems that slide a window over channels-last images.
namespace wrenlite::dnn {

struct IndexRange {
  int64_t begin = 0;
  int64_t end = 0;

  constexpr int64_t size() const { return end - begin; }
};

struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;

  /// The input position that tap `tap` of output `position` reads; it may lie in the padding.
  constexpr int64_t source(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - pad_begin;
  }

  constexpr bool is_inside(int64_t source) const { return source >= 0 && source < input; }

  /// Whether each output reads the input at its own position, and no other.
  constexpr bool is_pointwise() const {
    return kernel == 1 && stride == 1 && pad_begin == 0 && output == input;
  }

  /// The taps of output `position` that read the input, not the padding.
  constexpr IndexRange taps_inside(int64_t position) const {
    const int64_t first = source(position, 0);
    if (first >= 0 && source(position, kernel - 1) < input) return {0, kernel};
    const int64_t begin = std::min(kernel, ceil_div(std::max<int64_t>(-first, 0), dilation));
    return {begin,
            std::clamp(ceil_div(std::max<int64_t>(input - first, 0), dilation), begin, kernel)};
  }
};

/// Three spatial axes. Problems with fewer leave the first ones at their defaults.
struct Window {
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;

  constexpr int64_t taps() const { return depth.kernel * height.kernel * width.kernel; }
  constexpr int64_t input_pixels() const { return depth.input * height.input * width.input; }
  constexpr int64_t output_pixels() const { return depth.output * height.output * width.output; }
  constexpr bool is_pointwise() const {
    return depth.is_pointwise() && height.is_pointwise() && width.is_pointwise();
  }
};

/// y = activation(conv(x, weights) + bias + residual), in float32.
///
/// Frame: x, weights, bias or null, residual or null -> y, which may be the residual's memory.
/// Images are {batch, pixels, channels}, with `pitch` elements from one pixel to the next.
/// Weights are dense {out_channels, in_channels / groups, taps}.
///
/// For a transposed convolution, the weights are {in_channels, out_channels / groups, taps} and
/// input position i adds to output position `source(i, tap)`.
struct ConvProblem {
  int64_t batch = 1;
  int64_t in_channels = 1;
  int64_t out_channels = 1;
  int64_t groups = 1;
  Window window;
  int64_t x_pitch = 0;
  int64_t y_pitch = 0;
  int64_t residual_pitch = 0;
  Activation activation;
  /// Set if the weights are the same in every call, so that they can be packed ahead.
  Tensor constant_weights;
  /// Rules out algorithms such as Winograd's, which round sums that would be exact.
  bool needs_direct_sums = false;

  bool sums_nothing() const { return in_channels == 0 || window.input_pixels() == 0; }
  int64_t group_inputs() const { return in_channels / groups; }
  int64_t group_outputs() const { return out_channels / groups; }
};

enum class PoolMode : uint8_t {
  max,
  average,               ///< over the input elements in the window
  average_with_padding,  ///< padding counts as zeros; what overhangs the padding does not count
  average_of_window,     ///< whatever lies outside the input counts as zeros
};

/// Frame: x -> y, laid out as for ConvProblem.
struct PoolProblem {
  PoolMode mode = PoolMode::max;
  DType dtype = DType::f32;
  int64_t batch = 1;
  int64_t channels = 1;
  Window window;
  int64_t x_pitch = 0;
  int64_t y_pitch = 0;

  /// One axis's factor of the number that an average is divided by.
  constexpr int64_t divisor(const WindowAxis& axis, int64_t position) const {
    if (mode == PoolMode::average_of_window) return axis.kernel;
    if (mode != PoolMode::average_with_padding) return axis.taps_inside(position).size();
    WindowAxis padded = axis;
    padded.input += axis.pad_begin + axis.pad_end;
    padded.pad_begin = 0;
    return padded.taps_inside(position).size();
  }
};

}  // namespace wrenlite::dnn

#pragma once

#include "dnn/core/elementwise.h"
#include "dnn/core/layout.h"

/// Problems that work along the middle axis of a dense outer x length x inner tensor.
namespace wrenlite::dnn {

/// Over no elements, each gives its identity (mean gives NaN, or 0 for integers).
enum class Reduction : uint8_t { sum, mean, product, min, max };

/// Frame: x -> y {outer, inner}. Any type; for bool, only min and max.
struct ReduceProblem {
  Reduction reduction = Reduction::sum;
  DType dtype = DType::f32;
  AxisSplit split;
};

/// Frame: x -> y, in float32. They may be the same memory.
struct SoftmaxProblem {
  AxisSplit split;
  bool logarithm = false;
};

/// y = (x - mean) / sqrt(variance + epsilon) * scale + bias, for each row, in float32.
/// Frame: x {rows, length}, scale {length} or null, bias {length} or null -> y, which may be x.
struct NormalizeProblem {
  int64_t rows = 1;
  int64_t length = 1;
  float epsilon = 0;
  /// If false the mean is taken as 0, which gives RMS normalisation.
  bool centre = true;
};

/// y = activation((x - mean) / sqrt(variance + epsilon) * scale + bias + residual), with the
/// moments of each group of channels in each image. Images are dense float32, and all in one order.
/// Frame: x, scale {channels}, bias {channels}, residual or null -> y, which may be either image.
struct GroupNormProblem {
  int64_t batch = 1;
  int64_t channels = 1;
  int64_t pixels = 1;
  int64_t groups = 1;
  float epsilon = 0;
  bool is_channels_last = false;
  Activation activation;
};

/// y[o, i, c] = the sum over t of weights[i, t] * x[o, indices[i, t], c], in float32.
/// Frame: x, indices (int64, all in range), weights -> y {outer, outputs, inner}.
struct ResampleProblem {
  AxisSplit split;
  int64_t outputs = 1;
  int64_t taps = 1;
};

}  // namespace wrenlite::dnn

#pragma once

#include <optional>

#include "dnn/core/roi_pooling.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// Pools bilinear samples from each region of an image into a grid of bins.
/// Inputs: x {N, C, H, W}, regions {R, 4} as left, top, right, bottom, and the image of each {R}.
/// Gives {R, C, height, width}.
struct RoiAlign {
  using Pooling = dnn::RoiPooling;

  static constexpr std::string_view name = "RoiAlign";
  enum Input : size_t { kX, kRegions, kImages };
  Pooling pooling = Pooling::average;
  int64_t height = 1;
  int64_t width = 1;
  /// Per bin. 0 takes about one sample per pixel.
  int64_t vertical_samples = 0;
  int64_t horizontal_samples = 0;
  /// A coordinate c is at pixel c * scale - offset.
  float scale = 1;
  float offset = 0;
  /// If given, smaller regions are enlarged to this many pixels.
  std::optional<float> least_size;
  /// Whether the edge reaches one pixel outwards, as in ONNX, rather than fading to zero.
  bool extends_edge = true;

  bool operator==(const RoiAlign&) const = default;
  static FloatRoles float_roles() { return {.inputs = 0b11}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

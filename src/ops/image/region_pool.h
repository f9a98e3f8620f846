#pragma once

#include "graph/operator.h"

/// MegEngine's pooling over regions of interest. The first two inputs of each operator are
/// x {N, C, H, W} and the regions {R, 5}, each an image's index and then x0, y0, x1, y1, which
/// `scale` takes to pixels of x. Each region is cut into bins, giving {R, C, rows, columns}.
namespace wrenlite::ops {

/// Bins are whole pixels, and an empty one gives 0. The third input is {rows, columns}.
struct RegionPool {
  static constexpr std::string_view name = "RegionPool";
  enum Input : size_t { kX, kRegions, kBins };
  bool average = false;
  float scale = 1;

  bool operator==(const RegionPool&) const = default;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Averages a grid in each bin, leaving out what lies outside the image. An optional third input
/// {R, 2 * classes, parts, parts} moves the bins by fractions of their region's width and height,
/// for each of `classes` equal shares of the channels.
struct DeformableRegionPool {
  static constexpr std::string_view name = "DeformableRegionPool";
  enum Input : size_t { kX, kRegions, kShifts };
  float scale = 1;
  float shift_scale = 1;
  Dims bins;
  int64_t samples_per_side = 1;

  bool operator==(const DeformableRegionPool&) const = default;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

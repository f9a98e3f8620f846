#pragma once

#include "dnn/core/sampling.h"
#include "graph/operator.h"

namespace wrenlite::ops {

using dnn::ImageBorder;
using dnn::SampleFilter;
using Sampling = dnn::RemapSampling;

/// Inputs: x {N, C, H, W}, float32 positions {N, OH, OW, 2} as (column, row) in pixels. Gives the
/// images' values there, {N, C, OH, OW}. With a third input, int64 {M}, there are M sets of
/// positions, and it says which image each is for.
struct Remap {
  static constexpr std::string_view name = "Remap";
  Sampling sampling;

  bool operator==(const Remap&) const = default;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x {N, C, H, W}, matrices {N, 2, 3} (affine) or {N, 3, 3} (perspective) that take an
/// output's (column, row, 1) to its position in x, the result's {height, width}, and optionally
/// which image each matrix is for.
struct Warp {
  static constexpr std::string_view name = "Warp";
  Sampling sampling;
  /// Whether positions in images of up to 3 channels are rounded to 1/32 of a pixel, as OpenCV's
  /// are.
  bool coarse_for_pictures = false;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

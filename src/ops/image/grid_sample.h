#pragma once

#include "ops/image/resize.h"

namespace wrenlite::ops {

/// Reads an image of 1 to 3 spatial axes at arbitrary points.
/// Inputs: x {N, C, space...}, points {N, space..., coordinates}, the innermost axis's coordinate
/// first. Gives {N, C, the points' space...}.
struct GridSample {
  using Coordinates = dnn::GridSampling::Coordinates;
  using Border = dnn::GridSampling::Border;

  static constexpr std::string_view name = "GridSample";
  Interpolation interpolation = Interpolation::linear;
  Coordinates coordinates = Coordinates::edges;
  Border border = Border::zeros;

  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: matrices {N, r, r + 1}, an image's shape {N, C, r spatial extents}. Gives GridSample's
/// points for that image, each multiplied by its matrix.
struct AffineGrid {
  static constexpr std::string_view name = "AffineGrid";
  bool align_corners = false;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

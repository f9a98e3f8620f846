#pragma once

#include "dnn/core/sampling.h"
#include "graph/operator.h"

namespace wrenlite::ops {

using dnn::Interpolation;

/// Resamples any axes of a tensor, one after the other. Integers are rounded to the nearest.
/// Inputs: x, optional region (all starts, then all ends; only for Coordinates::crop), and either
/// scales or the result's extents. Each has an entry per axis in `axes`; an empty one is absent.
struct Resize {
  /// Where output position o lies in the input.
  enum class Coordinates : uint8_t {
    half_pixel,            ///< (o + 0.5) / scale - 0.5
    half_pixel_symmetric,  ///< the same, centred if the scale does not give a whole extent
    half_pixel_or_first,   ///< half_pixel, but 0 for an output of extent 1
    align_corners,         ///< o * (input - 1) / (output - 1)
    asymmetric,            ///< o / scale
    half_pixel_unshifted,  ///< (o + 0.5) / scale
    crop,                  ///< align_corners within the region, whose bounds are fractions
  };
  /// For Interpolation::nearest.
  enum class Rounding : uint8_t { half_down, half_up, down, up, down_unless_shrinking };
  /// Whether extents are taken as they are, or as bounds for one scale that all axes share.
  enum class Aspect : uint8_t { stretch, not_larger, not_smaller };

  static constexpr std::string_view name = "Resize";
  enum Input : size_t { kX, kRegion, kScales, kExtents };
  Interpolation interpolation = Interpolation::nearest;
  Coordinates coordinates = Coordinates::half_pixel;
  Rounding rounding = Rounding::half_down;
  Aspect aspect = Aspect::stretch;
  /// None mean all.
  Dims axes;
  float cubic_coefficient = -0.75F;
  /// Whether taps outside the input are dropped. Otherwise they read its edge.
  bool exclude_outside = false;
  /// Whether the filter widens when an axis shrinks.
  bool antialias = false;
  /// The result where a region reaches outside the input.
  float extrapolation = 0;
  /// It has no effect, but .wren files hold it.
  bool reserved = false;

  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

enum class PadMode : uint8_t {
  constant,
  reflect,  ///< mirrors about the first and last elements, which are not repeated
  edge,
  wrap,
};

/// Inputs: x, the pads (all beginnings, then all ends; negative ones cut), optional value for
/// PadMode::constant (0 otherwise), optional axes that the pads are for.
struct Pad {
  static constexpr std::string_view name = "Pad";
  PadMode mode = PadMode::constant;

  static FloatRoles float_roles() { return {Flow::picks, 0b101}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x, the extents that `axes` are to have (all axes, if there are none). Cuts or pads with
/// zeros, evenly on both sides.
struct CenterCropPad {
  static constexpr std::string_view name = "CenterCropPad";
  Dims axes;

  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

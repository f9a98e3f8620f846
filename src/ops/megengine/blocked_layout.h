#pragma once

#include "graph/operator.h"

/// MegEngine's NCHW4, NCHW44 and NCHW88 layouts, whose last axis is a block of channels. On
/// channels-last tensors these conversions are views.
namespace wrenlite::ops {

/// Inputs: x {N, C, H, W}. Gives {N, C / block, H, W, block}.
struct PackChannels {
  static constexpr std::string_view name = "PackChannels";
  int64_t block = 4;

  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Undoes PackChannels. A tensor of rank 4, such as a first layer's input, is left as it is.
struct UnpackChannels {
  static constexpr std::string_view name = "UnpackChannels";

  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// What follows a packed filter's spatial axes.
enum class FilterBlocks : uint8_t {
  inputs,               ///< NCHW4
  inputs_then_outputs,  ///< NCHW44 and NCHW88
  outputs_then_inputs,  ///< NCHW44_DOT
};

/// Inputs: a packed filter. Gives {O, C, H, W} or, if grouped, {groups, O / groups, C / groups, H,
/// W}.
struct UnpackFilter {
  static constexpr std::string_view name = "UnpackFilter";
  FilterBlocks blocks = FilterBlocks::inputs;
  bool grouped = false;

  static FloatRoles float_roles() { return {Flow::picks}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

#pragma once

#include "graph/operator.h"

/// Normalisations that are composed of other operators.
namespace wrenlite::ops {

/// As Normalize, for any float type, and with a scale and bias that broadcast to x.
/// Inputs: x, optional scale, optional bias. Also gives the mean and 1 / the standard deviation.
struct LayerNorm {
  static constexpr std::string_view name = "LayerNorm";
  int64_t axis = -1;
  float epsilon = 1e-5F;
  bool centre = true;

  bool operator==(const LayerNorm&) const = default;
  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Normalises each group of channels in each image.
/// Inputs: x {N, C, space...}, optional scale and bias, with an entry per channel or per group.
struct GroupNorm {
  static constexpr std::string_view name = "GroupNorm";
  /// 0 means one per channel, which is instance normalisation.
  int64_t groups = 0;
  float epsilon = 1e-5F;

  bool operator==(const GroupNorm&) const = default;
  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

/// x / (bias + alpha * the mean of x * x over `size` neighbouring channels) ^ beta.
/// Inputs: x {N, C, space...}. An even window reaches further up than down.
struct LocalResponseNorm {
  static constexpr std::string_view name = "LocalResponseNorm";
  int64_t size = 1;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;

  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

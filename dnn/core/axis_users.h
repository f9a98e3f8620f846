#pragma once

#include "dnn/core/kernel_users.h"

/// Which kernels along an axis a build for particular models keeps. The flags only add speed:
/// without them, the reference or the unfused nodes give the results.
///
/// A source file that includes this must also include selection.h, which is how the build finds it.
namespace wrenlite::dnn {

static constexpr bool kHasSoftmax = kFusesAttention;

/// A pass finds a normalisation wherever a square root can be written.
static constexpr bool kFusesGroupNorms =
    is_selected("operator", "GroupNorm") || is_selected("operator", "Unary");

[[gnu::always_inline]] static inline void require_group_norm_user() {
  if constexpr (!kFusesGroupNorms) fail_as_left_out("operator", "GroupNorm");
}

[[gnu::always_inline]] static inline void require_scan_user() {
  if constexpr (!is_selected("operator", "CumProd")) require_cumsum_user();
}

static constexpr bool kRanks =
    is_selected("operator", "ArgExtreme") || is_selected("operator", "Argsort") ||
    is_selected("operator", "SignedTopK") || is_selected("operator", "TopK");

}  // namespace wrenlite::dnn

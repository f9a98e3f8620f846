#pragma once

#include "dnn/core/selection.h"

/// Which of the ElementLoops a build for particular models keeps. They only add speed: without
/// them, plain loops give the results.
///
/// A source file that includes this must also include selection.h, which is how the build finds it.
namespace wrenlite::dnn::cpu {

static constexpr bool kHasRareFunctions =
    is_selected("operator", "Unary") || is_selected("operator", "Power");

static constexpr bool kHasTypedLoops = is_selected("operator", "Cast") ||
                                       is_selected("operator", "CastLike") ||
                                       is_selected("operator", "Where") || is_selected(DType::f16);

/// Every build changes the layout of float32 images.
static constexpr bool kHasShuffles =
    kHasTypedLoops || is_selected("feature", "integers") || is_selected("operator", "Transpose") ||
    is_selected("operator", "Slice") || is_selected("operator", "Concat") ||
    is_selected("operator", "DepthToSpace");

}  // namespace wrenlite::dnn::cpu

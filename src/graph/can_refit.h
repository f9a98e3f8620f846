#pragma once

#include "dnn/core/selection.h"

namespace wrenlite {

/// Whether this build traces planning, so that it can refit plans to new shapes. A source file that
/// includes this must also include selection.h, which is how the build finds it.
static constexpr bool kCanRefit = is_selected("feature", "changing_shapes");

}  // namespace wrenlite

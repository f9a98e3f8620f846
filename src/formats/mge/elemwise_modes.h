#pragma once

#include "formats/mge/lowering.h"

namespace wrenlite::formats::mge {

/// Applies one of the modes of MegEngine's Elemwise operator to inputs that are all of `dtype`.
/// Comparisons and tests give bool.
Var apply_mode(fb::ElemwiseMode mode, const std::vector<Var>& inputs, DType dtype);

}  // namespace wrenlite::formats::mge

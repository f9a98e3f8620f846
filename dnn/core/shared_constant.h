#pragma once

#include "dnn/core/tensor.h"

namespace wrenlite {

/// For weights that are converted while planning: returns a tensor with the same elements that
/// another plan already uses, or else `made`, sealed. So plans and sessions hold one copy, and pack
/// it once. A tensor that is small, or whose elements are held elsewhere too, is left as it is.
Tensor share_constant(Tensor made);

/// Smaller constants are not worth sharing.
inline constexpr int64_t kLeastSharedBytes = 4096;

}  // namespace wrenlite

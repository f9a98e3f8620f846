#pragma once

#include <algorithm>

#include "dnn/core/platform.h"

/// How much of the processor's caches a kernel's blocks take.
namespace wrenlite::dnn::cpu {

/// One core's second-level cache. Larger ones are shared by a cluster of cores, or too slow to
/// fill.
inline int64_t level2_floats() {
  return std::clamp<int64_t>(platform::cache_sizes().level2, 256 << 10, 2 << 20) / 4;
}

/// The images that pass between the stages of one task. The rest is for passing weights.
inline int64_t block_floats() { return level2_floats() * 3 / 8; }

/// Cost models assume this instead, so that weights are packed alike on every processor.
inline constexpr int64_t kUsualBlockFloats = 64 << 10;

}  // namespace wrenlite::dnn::cpu

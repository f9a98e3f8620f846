#pragma once

#include "dnn/core/kernel.h"
#include "dnn/core/platform.h"

namespace wrenlite::dnn::cpu {

/// Whether a kernel that reads its weights once should prefetch them as non-temporal. AMD's cores
/// read as fast that way, and leave the last-level cache to the KV cache, the plan and the caller.
/// Intel's would lose the second-level cache, and with it bandwidth.
inline bool bypasses_cache([[maybe_unused]] const Frame& frame) {
#if defined(__x86_64__)
  return frame.streams_weights && platform::is_amd();
#else
  return false;
#endif
}

}  // namespace wrenlite::dnn::cpu

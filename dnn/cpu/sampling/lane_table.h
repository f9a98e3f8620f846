#pragma once

#include "dnn/core/image_kernels.h"
#include "dnn/cpu/sampling_loops.h"

namespace wrenlite::dnn::cpu {

/// The taps of an axis as LaneTaps, for lines of pixels of a few floats each.
class LaneTable {
 public:
  LaneTable(const AxisTaps& axis, int64_t channels, int64_t lanes);

  const LaneTaps& taps() const { return taps_; }

 private:
  Buffer windows_;
  Buffer indices_;
  Buffer weights_;
  LaneTaps taps_;
};

}  // namespace wrenlite::dnn::cpu

#pragma once

#include <limits>

#include "dnn/core/image_kernels.h"
#include "dnn/reference/flow/plane.h"

namespace wrenlite::dnn {

/// What one patch says about the flow f of its block: f' H f - 2 f' b is least where it matches.
struct PatchMatch {
  /// The squared difference between the frames, less its mean.
  float error = std::numeric_limits<float>::infinity();
  /// The squared length of the first frame's gradient, less its mean.
  float texture = 0;
  float h_xx = 0;
  float h_xy = 0;
  float h_yy = 0;
  float b_x = 0;
  float b_y = 0;
};

/// Compares the patch around a block with another frame, as in a step of Lucas and Kanade's method.
class PatchMatcher {
 public:
  PatchMatcher(const Frame& frame, const FlowLoops& loops, const FlowPlane& first,
               const FlowPlane& second, const FlowSlopes& slopes)
      : loops_(loops),
        first_(first.row(frame, 0)),
        second_(second.row(frame, 0)),
        pitch_(first.pitch()),
        last_row_(static_cast<int>(first.rows) - kPatchSide - 1),
        last_column_(static_cast<int>(first.columns) - kPatchSide - 1),
        slopes_(slopes) {}

  /// It says nothing if the frames have no patch in common at that flow.
  PatchMatch match(int64_t block_row, int64_t block_column, Shift flow) const;

 private:
  const FlowLoops& loops_;
  const float* first_;
  const float* second_;
  int64_t pitch_;
  /// Of a patch's top left corner.
  int last_row_;
  int last_column_;
  FlowSlopes slopes_;
};

}  // namespace wrenlite::dnn

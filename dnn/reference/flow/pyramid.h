#pragma once

#include <vector>

#include "dnn/reference/flow/plane.h"

namespace wrenlite::dnn {

/// The brightness of two frames, each at a series of sizes that halve. Level 0 is the full size.
class FlowPyramids {
 public:
  /// The levels end before one would have a side of under `least_side`. If there are others, level
  /// 0 can be left out. They take scratch memory from `end` on.
  FlowPyramids(int64_t height, int64_t width, bool skips_level_0, int64_t least_side, int threads,
               int64_t& end);

  int finest() const { return finest_; }
  int coarsest() const { return static_cast<int>(levels_.size()) - 1; }
  /// `which` is 0 or 1. Of a level that is left out, only the extents hold.
  FlowPlane level(int index, int which) const { return levels_[index][which]; }

  void build(const Frame& frame, const FlowLoops& loops, const uint8_t* pixels, int which) const;

 private:
  std::vector<FlowPlane> levels_;
  int finest_ = 0;
  /// For each thread, the rows of level 0 that it needs for a task.
  FlowPlane band_;
};

}  // namespace wrenlite::dnn

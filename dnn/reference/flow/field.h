#pragma once

#include "dnn/reference/flow/patches.h"

namespace wrenlite::dnn {

/// The other vectors that a block tries, as in PatchMatch.
struct FlowCandidates {
  /// Those of the four blocks this many away.
  int64_t distance;
  /// If it still matches poorly, eight that are this many pixels from its own. 0 is none.
  float reach;
};

/// The flow at one level of the pyramids: a vector per block, in that level's pixels. Each step
/// reads what the step before left and writes other memory, so the order of rows does not matter.
class FlowField {
 public:
  static constexpr int64_t kPlanes = 11;

  /// It starts as zeros, in the first `count` of the planes from `planes` on. Two are enough to be
  /// enlarged into and written.
  FlowField(const Frame& frame, const FlowLoops& loops, const FlowPlane& planes, int64_t count);

  const FlowSlopes& slopes() const { return slopes_; }

  /// Takes the flow and the slopes of the next coarser level.
  void enlarge(FlowField& coarse);
  /// Gives all blocks the shift of whole pixels, up to `reach`, that suits them best.
  void search(const PatchMatcher& matcher, int64_t reach);
  /// Gives each block the terms of its patch, after it has taken the candidate that matches best.
  void match(const PatchMatcher& matcher, const FlowCandidates& candidates);
  /// Moves the flow towards the best trade between those terms and smoothness.
  void solve(int steps, float smoothness);
  void estimate_slopes();
  void write(int16_t* y) const;

 private:
  FlowRow row(int64_t index) const;
  Shift at(int64_t row, int64_t column) const;
  PatchMatch best_match(const PatchMatcher& matcher, const FlowCandidates& candidates, int64_t row,
                        int64_t column, Shift& flow) const;
  void for_each_row(int64_t cost, FunctionRef<void(int64_t)> task) const;
  void take_next();

  const Frame& frame_;
  const FlowLoops& loops_;
  int64_t rows_;
  FlowRow first_row_;
  FlowSlopes slopes_;
};

}  // namespace wrenlite::dnn

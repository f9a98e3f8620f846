// Dense optical flow, from coarse to fine. At each level, passes alternate between the inverse
// search of Kroeger et al.'s DIS, on patches of 8 x 8 pixels around blocks of 4 x 4, and a robust
// Horn-Schunck smoothing of the blocks' vectors. Both allow for the rotation and zoom of the whole
// frame.

#include "dnn/reference/flow/optical_flow.h"

#include <algorithm>

#include "dnn/core/selection.h"
#include "dnn/reference/flow/field.h"
#include "dnn/reference/flow/pyramid.h"
#include "dnn/reference/image_kernels.h"

namespace wrenlite::dnn {
namespace {

/// A patch needs room to move.
constexpr int64_t kLeastLevelSide = 14;
/// The coarsest level is searched for a shift of about this many pixels of the frame.
constexpr int64_t kSearchedPixels = 40;
constexpr int64_t kLeastReach = 2;
constexpr int64_t kMostReach = 8;
/// Passes take turns with these, and end with the first.
constexpr FlowCandidates kCandidates[] = {{3, 3}, {9, 1.5F}};

struct LevelWork {
  int passes;
  int smoothing_steps;
  float smoothness;
};

/// By how many levels lie below. Coarse ones cost little, and must follow the data most closely.
constexpr LevelWork kQuickWork[] = {{1, 6, 3}, {2, 12, 1}, {3, 16, 0.5F}, {8, 16, 0.5F}};
constexpr LevelWork kFullWork[] = {{2, 10, 3}, {3, 16, 1}, {4, 24, 0.5F}, {8, 24, 0.5F}};

class FlowEstimator {
 public:
  FlowEstimator(const OpticalFlowProblem& p, int threads, const FlowLoops& loops)
      : p_(p),
        loops_(loops),
        pyramids_(p.height, p.width, p.effort != FlowEffort::high, kLeastLevelSide, threads, end_) {
    for (int level = 0; level <= pyramids_.coarsest(); ++level) {
      const FlowPlane image = pyramids_.level(level, 0);
      const auto blocks = [](int64_t side) {
        return ceil_div(side, OpticalFlowProblem::kBlockSide);
      };
      fields_.push_back(
          FlowPlane::take(end_, blocks(image.rows), blocks(image.columns), planes_at(level)));
    }
  }

  int64_t scratch_bytes() const { return end_ * int64_t{sizeof(float)}; }

  void operator()(const Frame& frame) const {
    const auto* pixels = frame.in<uint8_t>(0);
    auto* y = frame.out<int16_t>(0);
    for (int64_t i = 0; i < p_.clips * p_.frames; ++i, pixels += p_.height * p_.width * 4) {
      // Each frame's pyramid serves two pairs.
      const int second = static_cast<int>(i % 2);
      pyramids_.build(frame, loops_, pixels, second);
      if (i % p_.frames == 0) continue;
      estimate(frame, 0, second).write(y);
      y += fields_[0].rows * fields_[0].columns * 2;
    }
  }

 private:
  int64_t planes_at(int level) const { return level < pyramids_.finest() ? 2 : FlowField::kPlanes; }

  FlowField estimate(const Frame& frame, int level, int second) const {
    FlowField field(frame, loops_, fields_[level], planes_at(level));
    const auto matcher = [&] {
      return PatchMatcher(frame, loops_, pyramids_.level(level, 1 - second),
                          pyramids_.level(level, second), field.slopes());
    };
    if (level == pyramids_.coarsest()) {
      field.search(matcher(),
                   std::clamp(ceil_div(kSearchedPixels, 1 << level), kLeastReach, kMostReach));
    } else {
      FlowField coarse = estimate(frame, level + 1, second);
      field.enlarge(coarse);
    }
    if (level < pyramids_.finest()) return field;
    const auto& schedule = p_.effort == FlowEffort::low ? kQuickWork : kFullWork;
    const LevelWork& work =
        schedule[std::min<size_t>(level - pyramids_.finest(), std::size(schedule) - 1)];
    for (int left = work.passes - 1; left >= 0; --left) {
      FlowCandidates candidates = kCandidates[left % 2];
      // A jump needs further passes to settle, and costs most at the finest level.
      if (left == 0 || level == pyramids_.finest()) candidates.reach = 0;
      field.match(matcher(), candidates);
      field.solve(work.smoothing_steps, work.smoothness);
      field.estimate_slopes();
    }
    return field;
  }

  OpticalFlowProblem p_;
  const FlowLoops& loops_;
  /// The floats of scratch memory.
  int64_t end_ = 0;
  FlowPyramids pyramids_;
  std::vector<FlowPlane> fields_;
};

}  // namespace

Kernel optical_flow_with(const OpticalFlowProblem& problem, int threads, const FlowLoops& loops,
                         std::string_view algorithm) {
  const FlowEstimator estimator(problem, threads, loops);
  return {estimator, algorithm, estimator.scratch_bytes()};
}

Kernel ReferenceImageKernels::optical_flow(const OpticalFlowProblem& problem, int threads) const {
  require_selected<"operator", "OpticalFlow">();
  return optical_flow_with(problem, threads, kPlainFlowLoops, "reference");
}

}  // namespace wrenlite::dnn

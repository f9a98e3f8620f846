#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "dnn/core/image_kernels.h"

namespace wrenlite::dnn {

struct RegionTap {
  int64_t pixel = 0;
  float weight = 0;
};

/// Where the bins of one region are sampled along one axis.
class RegionAxis {
 public:
  /// `axis` is 0 for the vertical one.
  RegionAxis(const RoiAlignProblem& problem, const float* region, int axis)
      : extends_edge_(problem.extends_edge), extent_(problem.regions.x[2 + axis]) {
    start_ = region[1 - axis] * problem.regions.scale - problem.offset;
    const float size = region[3 - axis] * problem.regions.scale - problem.offset - start_;
    bin_size_ = std::max(size, problem.least_size.value_or(size)) / problem.regions.bins[axis];
    samples_ = problem.samples[axis];
    if (samples_ > 0 || !(bin_size_ > 0)) return;
    require(bin_size_ <= RoiAlignProblem::kMaxSamples, "a region of {} pixels is too large", size);
    samples_ = static_cast<int64_t>(std::ceil(bin_size_));
  }

  int64_t samples() const { return samples_; }

  std::array<RegionTap, 2> taps(int64_t bin, int64_t sample) const {
    float position = start_ + bin * bin_size_ + (sample + 0.5F) * bin_size_ / samples_;
    if (!(position >= -1 && position <= extent_)) return {};
    if (extends_edge_) position = std::clamp<float>(position, 0, extent_ - 1);
    const auto low = static_cast<int64_t>(std::floor(position));
    const auto tap = [&](int64_t pixel, float weight) {
      return pixel >= 0 && pixel < extent_ ? RegionTap{pixel, weight} : RegionTap{};
    };
    return {tap(low, 1 - (position - low)), tap(low + 1, position - low)};
  }

 private:
  bool extends_edge_;
  int64_t extent_;
  float start_;
  float bin_size_;
  int64_t samples_;
};

inline const float* image_of_region(const RoiAlignProblem& problem, const Frame& frame,
                                    int64_t region) {
  const Shape& x = problem.regions.x;
  const int64_t image = frame.in<int64_t>(2)[region];
  require(image >= 0 && image < x[0], "image {} is outside a batch of {}", image, x[0]);
  return frame.in<float>(0) + image * x[1] * x[2] * x[3];
}

}  // namespace wrenlite::dnn

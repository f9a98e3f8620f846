#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"

namespace wrenlite::dnn {
namespace {

constexpr int64_t kMaxSamples = RoiAlignProblem::kMaxSamples;

struct Tap {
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
    require(bin_size_ <= kMaxSamples, "a region of {} pixels is too large", size);
    samples_ = static_cast<int64_t>(std::ceil(bin_size_));
  }

  int64_t samples() const { return samples_; }

  std::array<Tap, 2> taps(int64_t bin, int64_t sample) const {
    float position = start_ + bin * bin_size_ + (sample + 0.5F) * bin_size_ / samples_;
    if (!(position >= -1 && position <= extent_)) return {};
    if (extends_edge_) position = std::clamp<float>(position, 0, extent_ - 1);
    const auto low = static_cast<int64_t>(std::floor(position));
    const auto tap = [&](int64_t pixel, float weight) {
      return pixel >= 0 && pixel < extent_ ? Tap{pixel, weight} : Tap{};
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

/// Folds one sample of every channel into `y`.
void add_sample(RoiPooling pooling, const float* image, const Shape& shape,
                const std::array<Tap, 2>& rows, const std::array<Tap, 2>& columns, float* y) {
  std::array<const float*, 4> pixels;
  std::array<float, 4> weights;
  for (int i = 0; i < 4; ++i) {
    pixels[i] = image + (rows[i / 2].pixel * shape[3] + columns[i % 2].pixel) * shape[1];
    weights[i] = rows[i / 2].weight * columns[i % 2].weight;
  }
  const auto term = [&](int i, int64_t c) { return weights[i] * pixels[i][c]; };
  const auto sum = [&](int64_t c) { return term(0, c) + term(1, c) + term(2, c) + term(3, c); };
  const int64_t channels = shape[1];
  switch (pooling) {
    case RoiPooling::average:
      for (int64_t c = 0; c < channels; ++c) y[c] += sum(c);
      break;
    case RoiPooling::max:
      for (int64_t c = 0; c < channels; ++c) y[c] = std::max(y[c], sum(c));
      break;
    case RoiPooling::max_of_terms:
      for (int64_t c = 0; c < channels; ++c)
        y[c] = std::max({y[c], term(0, c), term(1, c), term(2, c), term(3, c)});
      break;
  }
}

void pool_region(const RoiAlignProblem& problem, const float* image, const float* region,
                 float* y) {
  const RegionAxis rows(problem, region, 0);
  const RegionAxis columns(problem, region, 1);
  const Shape& x = problem.regions.x;
  const auto [height, width] = problem.regions.bins;
  const int64_t samples = rows.samples() * columns.samples();
  const bool averages = problem.pooling == RoiPooling::average;
  for (int64_t bin = 0; bin < height * width; ++bin, y += x[1]) {
    std::fill_n(y, x[1], averages || samples == 0 ? 0 : -HUGE_VALF);
    for (int64_t i = 0; i < samples; ++i) {
      if (i % kMaxSamples == 0) checkpoint();
      add_sample(problem.pooling, image, x, rows.taps(bin / width, i / columns.samples()),
                 columns.taps(bin % width, i % columns.samples()), y);
    }
    for (int64_t c = 0; averages && samples > 0 && c < x[1]; ++c) y[c] /= samples;
  }
}

}  // namespace

Kernel ReferenceImageKernels::roi_align(const RoiAlignProblem& problem) const {
  require_selected<"operator", "RoiAlign">();
  return {[problem](const Frame& frame) {
    const Shape& x = problem.regions.x;
    const int64_t bins = problem.regions.bins[0] * problem.regions.bins[1];
    for (int64_t r = 0; r < problem.regions.count; ++r) {
      const int64_t image = frame.in<int64_t>(2)[r];
      require(image >= 0 && image < x[0], "image {} is outside a batch of {}", image, x[0]);
      pool_region(problem, frame.in<float>(0) + image * x[1] * x[2] * x[3],
                  frame.in<float>(1) + 4 * r, frame.out<float>(0) + r * bins * x[1]);
    }
  }};
}

}  // namespace wrenlite::dnn

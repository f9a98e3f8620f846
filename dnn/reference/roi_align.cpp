#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"
#include "dnn/reference/region_axis.h"

namespace wrenlite::dnn {
namespace {

constexpr int64_t kMaxSamples = RoiAlignProblem::kMaxSamples;

/// Folds one sample of every channel into `y`.
void add_sample(RoiPooling pooling, const float* image, const Shape& shape,
                const std::array<RegionTap, 2>& rows, const std::array<RegionTap, 2>& columns,
                float* y) {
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

Kernel ReferenceImageKernels::roi_align(const RoiAlignProblem& problem, int /*threads*/) const {
  require_selected<"operator", "RoiAlign">();
  return {[problem](const Frame& frame) {
    const Shape& x = problem.regions.x;
    const int64_t bins = problem.regions.bins[0] * problem.regions.bins[1];
    frame.pool->parallel_for(problem.regions.count, [&](int64_t r, int) {
      pool_region(problem, image_of_region(problem, frame, r), frame.in<float>(1) + 4 * r,
                  frame.out<float>(0) + r * bins * x[1]);
    });
  }};
}

}  // namespace wrenlite::dnn

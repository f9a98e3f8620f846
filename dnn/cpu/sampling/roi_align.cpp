// The average of a bin's bilinear samples is separable. Along each axis the samples' weights are
// added up by pixel, so a pixel that several samples share is read once.

#include <algorithm>

#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/tables.h"
#include "dnn/cpu/work.h"
#include "dnn/reference/region_axis.h"

namespace wrenlite::dnn::cpu {
namespace {

/// The most pixels of one axis that a bin can read.
int64_t bin_reach(const RoiAlignProblem& p, int axis) {
  const int64_t samples = p.samples[axis] > 0 ? p.samples[axis] : RoiAlignProblem::kMaxSamples;
  return std::min(2 * samples, p.regions.x[2 + axis]);
}

/// Lists the pixels of a bin with their shares of its average, and returns how many they are.
int64_t merge_taps(const RegionAxis& axis, int64_t bin, int64_t reach, RegionTap* taps) {
  int64_t count = 0;
  for (int64_t sample = 0; sample < axis.samples(); ++sample) {
    for (const RegionTap tap : axis.taps(bin, sample)) {
      if (tap.weight == 0) continue;
      // Samples move one way, so a pixel that is listed is among the last few.
      int64_t place = std::max<int64_t>(count - 3, 0);
      while (place < count && taps[place].pixel != tap.pixel) ++place;
      if (place == reach) continue;
      if (place == count) taps[count++] = {tap.pixel, 0};
      taps[place].weight += tap.weight / static_cast<float>(axis.samples());
    }
  }
  return count;
}

class RegionAverager {
 public:
  RegionAverager(const RoiAlignProblem& p, const SamplingLoops& loops, int threads)
      : p_(p),
        loops_(loops),
        row_reach_(bin_reach(p, 0)),
        column_reach_(bin_reach(p, 1)),
        row_taps_(scratch_.add<RegionTap>(row_reach_, threads)),
        column_taps_(scratch_.add<RegionTap>(p.regions.bins[1] * column_reach_, threads)),
        column_counts_(scratch_.add<int64_t>(p.regions.bins[1], threads)),
        indices_(scratch_.add<int32_t>(row_reach_ * column_reach_, threads)),
        weights_(scratch_.add<float>(row_reach_ * column_reach_, threads)) {}

  int64_t scratch_bytes() const { return scratch_.bytes(); }

  void average(const Frame& frame, int64_t region, int thread) const {
    const Shape& x = p_.regions.x;
    const int64_t channels = x[1];
    const int64_t line = x[3];
    const auto [height, width] = p_.regions.bins;
    const Source image{image_of_region(p_, frame, region), channels};
    const RegionAxis rows(p_, frame.in<float>(1) + 4 * region, 0);
    const RegionAxis columns(p_, frame.in<float>(1) + 4 * region, 1);
    RegionTap* row_taps = row_taps_.in(frame, thread);
    RegionTap* column_taps = column_taps_.in(frame, thread);
    int64_t* counts = column_counts_.in(frame, thread);
    int32_t* indices = indices_.in(frame, thread);
    float* weights = weights_.in(frame, thread);
    for (int64_t j = 0; j < width; ++j)
      counts[j] = merge_taps(columns, j, column_reach_, column_taps + j * column_reach_);

    float* y = frame.out<float>(0) + region * height * width * channels;
    for (int64_t i = 0; i < height; ++i) {
      const std::span lines(row_taps, merge_taps(rows, i, row_reach_, row_taps));
      for (int64_t j = 0; j < width; ++j, y += channels) {
        int64_t count = 0;
        for (const RegionTap& row : lines) {
          for (const RegionTap& column : std::span(column_taps + j * column_reach_, counts[j])) {
            indices[count] = static_cast<int32_t>(row.pixel * line + column.pixel);
            weights[count++] = row.weight * column.weight;
          }
        }
        if (j == 0 || count * channels > kWorkPerCheckpoint) checkpoint();
        loops_.blend_lines(image, {indices, weights, count}, {y, channels}, 1, channels);
      }
    }
  }

 private:
  RoiAlignProblem p_;
  const SamplingLoops& loops_;
  int64_t row_reach_;
  int64_t column_reach_;
  ScratchPlan scratch_;
  ScratchArray<RegionTap> row_taps_;
  ScratchArray<RegionTap> column_taps_;
  ScratchArray<int64_t> column_counts_;
  ScratchArray<int32_t> indices_;
  ScratchArray<float> weights_;
};

}  // namespace

Kernel TunedImageKernels::roi_align(const RoiAlignProblem& p, int threads) const {
  require_selected<"operator", "RoiAlign">();
  if (p.pooling != RoiPooling::average || p.regions.x[2] * p.regions.x[3] > INT32_MAX)
    return ReferenceImageKernels::roi_align(p, threads);
  const RegionAverager averager(p, *micro_.sampling, threads);
  const auto run = [averager, count = p.regions.count](const Frame& frame) {
    frame.pool->parallel_for(
        count, [&](int64_t region, int thread) { averager.average(frame, region, thread); });
  };
  return {run, "separable", averager.scratch_bytes()};
}

}  // namespace wrenlite::dnn::cpu

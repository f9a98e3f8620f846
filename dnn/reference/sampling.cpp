#include "dnn/reference/sampling.h"

#include <array>
#include <numbers>

#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"

namespace wrenlite::dnn {
namespace {

constexpr int kMaxTaps = 8;
constexpr int64_t kOutside = -1;

/// The pixels that one coordinate reads along its axis. Those that are kOutside read the fill.
struct Taps {
  int count = 0;
  std::array<int64_t, kMaxTaps> indices;
  std::array<float, kMaxTaps> weights;

  void add(int64_t index, float weight) {
    indices[count] = index;
    weights[count++] = weight;
  }
};

constexpr Taps kAbsentAxis{1, {0}, {1}};

/// Where a position outside the image reads from.
float apply_border(const GridSampling& sampling, float position, int64_t extent) {
  using Border = GridSampling::Border;
  if (sampling.border == Border::zeros) return position;
  const float margin = sampling.coordinates == GridSampling::Coordinates::edges ? 0.5F : 0;
  const float span = extent - 1 + 2 * margin;
  if (sampling.border == Border::reflect && (position < 0 || position > extent - 1) && span > 0) {
    position = span - std::abs(std::fmod(std::abs(position + margin), 2 * span) - span) - margin;
  }
  return std::clamp<float>(position, 0, extent - 1);
}

Taps find_taps(const GridSampling& sampling, float position, int64_t extent) {
  using enum GridSampling::Coordinates;
  if (sampling.coordinates == edges) position = ((position + 1) * extent - 1) / 2;
  if (sampling.coordinates == corners) position = (position + 1) / 2 * (extent - 1);
  const bool is_cubic = sampling.interpolation == Interpolation::cubic;
  if (!is_cubic) position = apply_border(sampling, position, extent);
  if (sampling.interpolation == Interpolation::nearest) position = std::nearbyint(position);

  Taps taps;
  const float first = std::floor(position) - (is_cubic ? 1 : 0);
  for (int i = 0; i < (is_cubic ? 4 : 2); ++i) {
    const float weight =
        filter_weight(sampling.interpolation, first + i - position, kGridCubicCoefficient);
    const double pixel = is_cubic ? apply_border(sampling, first + i, extent) : first + i;
    if (weight != 0 && pixel >= 0 && pixel < extent) taps.add(static_cast<int64_t>(pixel), weight);
  }
  return taps;
}

/// The pixel that a tap reads, or kOutside.
int64_t apply_border(ImageBorder border, int64_t index, int64_t extent) {
  if (index >= 0 && index < extent) return index;
  const auto within = [&](int64_t period) { return (index % period + period) % period; };
  switch (border) {
    case ImageBorder::replicate: return index < 0 ? 0 : extent - 1;
    case ImageBorder::reflect:
      return std::min(within(2 * extent), 2 * extent - 1 - within(2 * extent));
    case ImageBorder::reflect_101:
      if (extent == 1) return 0;
      return std::min(within(2 * extent - 2), 2 * extent - 2 - within(2 * extent - 2));
    case ImageBorder::wrap: return within(extent);
    case ImageBorder::constant: break;
  }
  return kOutside;
}

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// The weights of a cubic or Lanczos filter, normalised to a sum of 1.
void set_wide_weights(Taps& taps, SampleFilter filter, float fraction) {
  taps.count = filter == SampleFilter::cubic ? 4 : kMaxTaps;
  const int radius = taps.count / 2;
  float sum = 0;
  for (int i = 0; i < taps.count; ++i) {
    const double distance = std::abs(i + 1 - radius - double{fraction});
    taps.weights[i] = filter == SampleFilter::cubic
                          ? filter_weight(Interpolation::cubic, distance, kGridCubicCoefficient)
                          : sinc(distance) * sinc(distance / radius);
    sum += taps.weights[i];
  }
  for (int i = 0; i < taps.count; ++i) taps.weights[i] /= sum;
}

Taps find_taps(const RemapSampling& sampling, float position, int64_t extent) {
  constexpr float kFarOutside = 1 << 30;
  if (!(std::abs(position) < kFarOutside)) position = position > 0 ? kFarOutside : -kFarOutside;
  Taps taps;
  if (sampling.filter == SampleFilter::nearest) {
    taps.add(apply_border(sampling.border, std::llrint(position), extent), 1);
    return taps;
  }
  const float whole = std::floor(position);
  const float fraction = position - whole;
  if (sampling.filter == SampleFilter::linear) {
    taps.count = 2;
    taps.weights[0] = 1 - fraction;
    taps.weights[1] = fraction;
  } else {
    set_wide_weights(taps, sampling.filter, fraction);
  }
  const int64_t first = static_cast<int64_t>(whole) + 1 - taps.count / 2;
  for (int i = 0; i < taps.count; ++i)
    taps.indices[i] = apply_border(sampling.border, first + i, extent);
  return taps;
}

float fill_of(const GridSampling&) { return 0; }
float fill_of(const RemapSampling& sampling) { return sampling.fill; }

/// The weighted sum of the pixels under the taps, for each channel.
void blend(const ImageView& image, const Taps& planes, const Taps& rows, const Taps& columns,
           float fill, std::span<float> channels) {
  std::fill(channels.begin(), channels.end(), 0);
  for (int p = 0; p < planes.count; ++p) {
    for (int r = 0; r < rows.count; ++r) {
      for (int c = 0; c < columns.count; ++c) {
        const float weight = planes.weights[p] * rows.weights[r] * columns.weights[c];
        if (std::min({planes.indices[p], rows.indices[r], columns.indices[c]}) == kOutside) {
          for (float& sum : channels) sum += weight * fill;
          continue;
        }
        const float* pixel =
            image.pixel(planes.indices[p] * image.height + rows.indices[r], columns.indices[c]);
        for (float& sum : channels) sum += weight * *pixel++;
      }
    }
  }
}

template <class Sampling>
void sample_points(const SampleProblem& problem, const Sampling& sampling, const Frame& frame) {
  const Shape& x = problem.x;
  const auto* chosen = problem.chooses_images ? frame.in<int64_t>(2) : nullptr;
  for (const int64_t image : std::span(chosen, chosen != nullptr ? problem.sets : 0)) {
    require(image >= 0 && image < x[0], "there is no image {} among {}", image, x[0]);
  }
  const int axes = x.rank() - 2;
  const int64_t channels = x[1];
  const int64_t image_size = x.slice(1, x.rank()).product();
  const auto sample_range = [&](int64_t begin, int64_t end) {
    ImageView image{nullptr, channels, x.back(), axes > 1 ? x[axes] : 1, axes > 2 ? x[2] : 1};
    for (int64_t i = begin; i < end; ++i) {
      const int64_t set = i / problem.points;
      image.data = frame.in<float>(0) + (chosen != nullptr ? chosen[set] : set) * image_size;
      const float* point = frame.in<float>(1) + i * axes;
      const auto taps = [&](int axis, int64_t extent) {
        return axis < axes ? find_taps(sampling, point[axis], extent) : kAbsentAxis;
      };
      blend(image, taps(2, image.depth), taps(1, image.height), taps(0, image.width),
            fill_of(sampling), std::span(frame.out<float>(0) + i * channels, channels));
    }
  };
  constexpr int64_t kPointsPerTask = 256;
  frame.pool->parallel_ranges(problem.sets * problem.points, kPointsPerTask, sample_range);
}

}  // namespace

void sample_pixel(const ImageView& image, const RemapSampling& sampling, float x, float y,
                  std::span<float> channels) {
  blend(image, kAbsentAxis, find_taps(sampling, y, image.height),
        find_taps(sampling, x, image.width), sampling.fill, channels);
}

Kernel ReferenceImageKernels::sample(const SampleProblem& problem) const {
  require_any_operator<"GridSample", "DeformConv", "StackedDeformConv", "Remap", "Warp">();
  return {[problem](const Frame& frame) {
    std::visit([&](const auto& sampling) { sample_points(problem, sampling, frame); },
               problem.sampling);
  }};
}

}  // namespace wrenlite::dnn

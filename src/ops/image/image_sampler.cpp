#include "ops/image/image_sampler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "ops/image/resize.h"

namespace wrenlite::ops {
namespace {

constexpr int kMaxTaps = 8;
constexpr int64_t kOutside = -1;

struct Taps {
  int count = 0;
  std::array<int64_t, kMaxTaps> indices;
  std::array<float, kMaxTaps> weights;
};

int64_t resolve(int64_t index, int64_t extent, ImageBorder border) {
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

void set_wide_weights(Taps& taps, SampleFilter filter, float fraction) {
  constexpr double kCubicCoefficient = -0.75;
  taps.count = filter == SampleFilter::cubic ? 4 : kMaxTaps;
  const int radius = taps.count / 2;
  float sum = 0;
  for (int i = 0; i < taps.count; ++i) {
    const double distance = std::abs(i + 1 - radius - double{fraction});
    taps.weights[i] = filter == SampleFilter::cubic
                          ? filter_weight(Interpolation::cubic, distance, kCubicCoefficient)
                          : sinc(distance) * sinc(distance / radius);
    sum += taps.weights[i];
  }
  for (int i = 0; i < taps.count; ++i) taps.weights[i] /= sum;
}

Taps taps_at(float position, int64_t extent, const Sampling& sampling) {
  constexpr float kFarOutside = 1 << 30;
  if (!(std::abs(position) < kFarOutside)) position = position > 0 ? kFarOutside : -kFarOutside;
  if (sampling.filter == SampleFilter::nearest) {
    return {1, {resolve(std::llrint(position), extent, sampling.border)}, {1}};
  }
  const float whole = std::floor(position);
  const float fraction = position - whole;
  Taps taps{2, {}, {1 - fraction, fraction}};
  if (sampling.filter != SampleFilter::linear) set_wide_weights(taps, sampling.filter, fraction);
  const int64_t first = static_cast<int64_t>(whole) + 1 - taps.count / 2;
  for (int i = 0; i < taps.count; ++i)
    taps.indices[i] = resolve(first + i, extent, sampling.border);
  return taps;
}

}  // namespace

void sample_pixel(const ImageView& image, const Sampling& sampling, float x, float y,
                  std::span<float> channels) {
  const Taps rows = taps_at(y, image.height, sampling);
  const Taps columns = taps_at(x, image.width, sampling);
  std::fill(channels.begin(), channels.end(), 0);
  for (int r = 0; r < rows.count; ++r) {
    for (int c = 0; c < columns.count; ++c) {
      const float weight = rows.weights[r] * columns.weights[c];
      if (rows.indices[r] == kOutside || columns.indices[c] == kOutside) {
        for (float& sum : channels) sum += weight * sampling.fill;
        continue;
      }
      const float* pixel = image.pixel(rows.indices[r], columns.indices[c]);
      for (float& sum : channels) sum += weight * *pixel++;
    }
  }
}

}  // namespace wrenlite::ops

#pragma once

#include <span>

#include "dnn/core/sampling.h"

namespace wrenlite::dnn {

/// A channels-last image that is not empty.
struct ImageView {
  const float* data = nullptr;
  /// The elements from one pixel to the next.
  int64_t pitch = 0;
  int64_t width = 1;
  int64_t height = 1;
  int64_t depth = 1;

  const float* pixel(int64_t row, int64_t column) const {
    return data + (row * width + column) * pitch;
  }
};

/// Interpolates the first channels of `image` at any position, even one that is not finite.
void sample_pixel(const ImageView& image, const RemapSampling& sampling, float x, float y,
                  std::span<float> channels);

}  // namespace wrenlite::dnn

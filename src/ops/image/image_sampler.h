#pragma once

#include <cstdint>
#include <span>

namespace wrenlite::ops {

enum class SampleFilter : uint8_t { nearest, linear, cubic, lanczos4 };

/// What lies outside an image, shown for the row abc.
enum class ImageBorder : uint8_t {
  replicate,    ///< aaa|abc|ccc
  reflect,      ///< cba|abc|cba
  reflect_101,  ///< bcb|abc|bab
  wrap,         ///< abc|abc|abc
  constant,
};

/// How an image is read between its pixels, whose centres are at whole coordinates.
struct Sampling {
  SampleFilter filter = SampleFilter::linear;
  ImageBorder border = ImageBorder::constant;
  /// The value of ImageBorder::constant.
  float fill = 0;
};

/// A channels-last image that is not empty.
struct ImageView {
  const float* data = nullptr;
  int64_t height = 0;
  int64_t width = 0;
  int64_t pitch = 0;

  const float* pixel(int64_t row, int64_t column) const {
    return data + (row * width + column) * pitch;
  }
};

/// Interpolates the first channels of `image` at any position, even one that is not finite.
void sample_pixel(const ImageView& image, const Sampling& sampling, float x, float y,
                  std::span<float> channels);

}  // namespace wrenlite::ops

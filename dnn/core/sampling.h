#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

/// How an image is read between its pixels.
namespace wrenlite::dnn {

enum class Interpolation : uint8_t { nearest, linear, cubic };

/// The weight of a tap at this distance, for linear or cubic interpolation.
inline double filter_weight(Interpolation interpolation, double distance,
                            double cubic_coefficient) {
  const double d = std::abs(distance);
  if (interpolation != Interpolation::cubic) return std::max(1 - d, 0.0);
  const double a = cubic_coefficient;
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

inline constexpr float kGridCubicCoefficient = -0.75F;

/// The conventions of ONNX's and PyTorch's grid_sample. The border moves the point into the image,
/// and a tap without weight is not read.
struct GridSampling {
  enum class Coordinates : uint8_t {
    edges,    ///< -1 and 1 are the outer edges of the first and last pixels
    corners,  ///< -1 and 1 are their centres
    pixels,
  };
  enum class Border : uint8_t { zeros, edge, reflect };

  Interpolation interpolation = Interpolation::linear;
  Coordinates coordinates = Coordinates::edges;
  Border border = Border::zeros;
};

enum class SampleFilter : uint8_t { nearest, linear, cubic, lanczos4 };

/// What lies outside an image, shown for the row abc.
enum class ImageBorder : uint8_t {
  replicate,    ///< aaa|abc|ccc
  reflect,      ///< cba|abc|cba
  reflect_101,  ///< bcb|abc|bab
  wrap,         ///< abc|abc|abc
  constant,
};

/// The conventions of OpenCV's and MegEngine's remap. Pixel centres are at whole coordinates, and
/// the border moves each tap on its own.
struct RemapSampling {
  SampleFilter filter = SampleFilter::linear;
  ImageBorder border = ImageBorder::constant;
  /// The value of ImageBorder::constant.
  float fill = 0;

  bool operator==(const RemapSampling&) const = default;
};

}  // namespace wrenlite::dnn

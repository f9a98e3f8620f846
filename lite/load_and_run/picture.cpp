#include "lite/load_and_run/picture.h"

#include <algorithm>
#include <cmath>

#include "dnn/cpu/isa.h"
#include "graph/builder.h"
#include "lite/load_and_run/decode_picture.h"
#include "lite/load_and_run/exif.h"
#include "lite/load_and_run/numbers.h"
#include "ops/image/resize.h"
#include "runtime/session.h"

namespace wrenlite::tool {
namespace {

constexpr int64_t kMaxPixels = int64_t{1} << 28;

/// How an input holds a picture. A height or width that is not positive is open.
struct Target {
  bool has_batch = true;
  bool channels_first = true;
  int64_t channels = 3;
  int64_t height = -1;
  int64_t width = -1;
};

Target target_of(const Declaration& input) {
  if (!input.shape) return {};
  const Shape& shape = *input.shape;
  const auto is_channels = [](int64_t extent) { return extent == 1 || extent == 3; };
  if (shape.rank() == 3 || shape.rank() == 4) {
    const bool has_batch = shape.rank() == 4;
    const Shape item = shape.slice(has_batch, shape.rank());
    if (is_channels(item[0])) return {has_batch, true, item[0], item[1], item[2]};
    if (is_channels(item[2])) return {has_batch, false, item[2], item[0], item[1]};
  }
  fail("an input of shape {} cannot take a picture: it has no axis of 1 or 3 channels", shape);
}

/// As Pillow's "bilinear", which most models are trained with: a triangle filter that widens when
/// the picture shrinks, and at the edges weighs only the pixels that exist.
Pixels resized(const Pixels& from, int64_t height, int64_t width) {
  if (height == from.height && width == from.width) return from;
  require(height <= kMaxPixels / width, "{} by {} pixels are too many", width, height);
  const ops::Resize resize{.interpolation = ops::Interpolation::linear,
                           .axes = {0, 1},
                           .exclude_outside = true,
                           .antialias = true};
  Builder builder;
  const Var extents = builder.constant(Tensor::of<int64_t>({2}, {height, width}));
  builder.output("resized", builder.add(resize, {builder.input("picture"), {}, {}, extents}));
  Session session(builder.finish_shared(),
                  {.kernels = &dnn::cpu_kernels(), .pool = std::make_shared<dnn::ThreadPool>(1)});
  const Tensor result =
      session.run({Tensor::of({from.height, from.width, from.channels}, from.values)})[0];
  const auto* values = static_cast<const float*>(result.data());
  return {static_cast<int>(height), static_cast<int>(width), from.channels,
          std::vector(values, values + result.size())};
}

/// Scales the picture, and settles the target's open extents.
Pixels fit(Pixels pixels, Target& target, std::optional<int> shorter_side) {
  if (shorter_side) {
    const int64_t side = *shorter_side;
    const int64_t shorter = std::min(pixels.height, pixels.width);
    pixels = resized(pixels, pixels.height * side / shorter, pixels.width * side / shorter);
  }
  if (target.height <= 0) target.height = pixels.height;
  if (target.width <= 0) target.width = pixels.width;
  if (!shorter_side) return resized(pixels, target.height, target.width);
  require(target.height <= pixels.height && target.width <= pixels.width,
          "--resize gives {} by {} pixels, but the input takes {} by {}", pixels.width,
          pixels.height, target.width, target.height);
  return pixels;
}

std::vector<float> per_channel(const char* flag, const std::vector<float>& given, int64_t channels,
                               float absent) {
  if (given.size() <= 1) return std::vector(channels, given.empty() ? absent : given[0]);
  require(given.size() == channels, "--{} has {} values for {} channels", flag, given.size(),
          channels);
  return given;
}

float sample(const Pixels& pixels, int64_t y, int64_t x, int64_t channel, int64_t channels) {
  const float* pixel = &pixels.values[(y * pixels.width + x) * pixels.channels];
  if (pixels.channels == 1) return pixel[0];
  // The luma of ITU-R BT.601.
  return channels == 1 ? 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2] : pixel[channel];
}

Tensor arrange(const Pixels& pixels, const Target& target, DType dtype,
               const PictureOptions& options) {
  const auto [has_batch, channels_first, channels, height, width] = target;
  const std::vector<float> mean = per_channel("mean", options.mean, channels, 0);
  const std::vector<float> deviation = per_channel("std", options.deviation, channels, 1);
  const float white = options.white.value_or(is_float(dtype) ? 1 : UINT8_MAX);
  // Halves round to even, as in torchvision's centre crop.
  const int64_t top = std::lrint(static_cast<double>(pixels.height - height) / 2);
  const int64_t left = std::lrint(static_cast<double>(pixels.width - width) / 2);

  Numbers numbers{channels_first ? Shape{channels, height, width} : Shape{height, width, channels},
                  std::vector<Number>(channels * height * width)};
  if (has_batch) numbers.shape.insert(0, 1);
  for (int64_t place = 0; place < height * width; ++place) {
    for (int64_t c = 0; c < channels; ++c) {
      const float level = sample(pixels, top + place / width, left + place % width,
                                 options.bgr ? channels - 1 - c : c, channels);
      const float value = (level * white - mean[c]) / deviation[c];
      numbers.values[channels_first ? c * height * width + place : place * channels + c] =
          is_float(dtype) ? value : std::round(value);
    }
  }
  return tensor_of(dtype, numbers);
}

}  // namespace

bool is_picture(std::string_view file) {
  return file.starts_with("\x89PNG") || file.starts_with("\xff\xd8") || is_netpbm(file);
}

Tensor read_picture(std::string_view file, const Declaration& input,
                    const PictureOptions& options) {
  const Pixels pixels = upright(decode_picture(file), file);
  const DType dtype = input.dtype.value_or(DType::f32);
  Target target = target_of(input);
  // MegEngine's load_and_run hands these over as they are, at their own size.
  if (is_netpbm(file) && dtype == DType::u8 && !target.channels_first && !options.shorter_side) {
    target.height = target.width = -1;
  }
  const Pixels fitted = fit(pixels, target, options.shorter_side);
  return arrange(fitted, target, dtype, options);
}

}  // namespace wrenlite::tool

#include "dnn/cpu/dot/algorithm.h"

namespace wrenlite::dnn::cpu {
namespace {

// Padding may make an image this many times as large as the input and the output together, or give
// a small one so many pixels.
constexpr double kMaxPaddingGrowth = 64;
constexpr double kSmallImagePixels = 1 << 12;

}  // namespace

void DotInput::fill(uint8_t* to, int64_t count, uint16_t value) const {
  if (dot->value_bytes == 1) {
    std::fill_n(to, count, static_cast<uint8_t>(value));
  } else {
    std::fill_n(reinterpret_cast<uint16_t*>(to), count, value);
  }
}

bool suits_dot_products(const ConvProblem& p) {
  const Window& w = p.window;
  const double padded = double(padded_extent(w.depth)) * double(padded_extent(w.height)) *
                        double(padded_extent(w.width));
  return p.in_channels > 0 && w.input_pixels() > 0 &&
         padded <= kSmallImagePixels +
                       kMaxPaddingGrowth * (double(w.input_pixels()) + double(w.output_pixels()));
}

void finish_floats(const MicroKernels& micro, const ConvProblem& p, const SumBlock& block,
                   const float* residual, float* y) {
  const auto [first_pixel, first_channel] = std::pair(block.pixels.begin, block.channels.begin);
  const Target result = advanced(Target{y, p.y_pitch}, first_pixel, first_channel);
  const Target values = block.as_floats();
  if (residual != nullptr) {
    micro.binary(BinaryFunction::add, {{values.data, values.pitch}},
                 {advanced(Source{residual, p.residual_pitch}, first_pixel, first_channel)},
                 p.activation.is_identity() ? result : values, block.pixels.size(),
                 block.channels.size());
    if (p.activation.is_identity()) return;
  }
  micro.unary(p.activation, {values.data, values.pitch}, result, block.pixels.size(),
              block.channels.size());
}

}  // namespace wrenlite::dnn::cpu

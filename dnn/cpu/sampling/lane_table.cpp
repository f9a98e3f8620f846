#include "dnn/cpu/sampling/lane_table.h"

#include <algorithm>

namespace wrenlite::dnn::cpu {
namespace {

/// Makes the indices count from the start of the window that it returns. That lies within the
/// line, unless the line is too short for it.
LaneTaps::Window fit_window(std::span<int32_t> indices, int64_t line_length) {
  const int64_t lanes = std::ssize(indices);
  const auto [low, high] = std::ranges::minmax(indices);
  const int64_t vectors = (high - low) / lanes + 1;
  // A gather takes longer with more lanes, and a vector of the window does not.
  if (vectors > LaneTaps::kMaxWindowVectors * lanes / 16) return {};
  const auto start =
      static_cast<int32_t>(std::clamp<int64_t>(line_length - vectors * lanes, 0, low));
  for (int32_t& index : indices) index -= start;
  return {start, static_cast<int32_t>(vectors)};
}

}  // namespace

LaneTable::LaneTable(const AxisTaps& axis, int64_t channels, int64_t lanes) {
  const int64_t count = axis.taps();
  const int64_t entries = ceil_div(axis.output * channels, lanes) * count;
  windows_ = Buffer(entries * int64_t{sizeof(LaneTaps::Window)});
  indices_ = Buffer(entries * lanes * int64_t{sizeof(int32_t)});
  if (axis.weights) weights_ = Buffer(indices_.size());
  auto* windows = windows_.as<LaneTaps::Window>();
  auto* indices = indices_.as<int32_t>();
  auto* weights = weights_.as<float>();
  taps_ = {windows, indices, weights, count};

  const int64_t* sources = axis.indices.elements<int64_t>().data();
  const float* factors = axis.weights ? axis.weights.elements<float>().data() : nullptr;
  const int64_t line_length = axis.input * channels;
  for (int64_t entry = 0; entry < entries; ++entry) {
    const int64_t first = entry / count * lanes;
    int64_t pixel = first / channels;
    int64_t channel = first % channels;
    for (int64_t i = entry * lanes, tap = entry % count; i < (entry + 1) * lanes; ++i) {
      indices[i] = static_cast<int32_t>(sources[pixel * count + tap] * channels + channel);
      if (factors != nullptr) weights[i] = factors[pixel * count + tap];
      if (++channel < channels) continue;
      channel = 0;
      // Lanes past the end repeat the last pixel.
      pixel = std::min(pixel + 1, axis.output - 1);
    }
    windows[entry] = fit_window(std::span(indices + entry * lanes, lanes), line_length);
    if (windows[entry].vectors * lanes > line_length) taps_.short_length = line_length;
  }
}

}  // namespace wrenlite::dnn::cpu

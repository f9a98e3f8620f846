#include "quantize/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace wrenlite::quantize {
namespace {

// What is left of a float is its sign, its exponent and 6 bits.
constexpr int kDroppedBits = 17;
constexpr double kSteps = 255;
// Each end of the range is tried from the extreme down to 1% of it.
constexpr double kShrinkage = 0.98;
constexpr int kTrials = 228;
// Products of two scales must not underflow.
constexpr double kLeastScale = 1e-15;

struct Bin {
  double value;
  double count;
};

struct Range {
  double low = 0;
  double high = 0;
};

double squared_error(const std::vector<Bin>& bins, Range range) {
  const double step = (range.high - range.low) / kSteps;
  double sum = 0;
  for (const auto& [value, count] : bins) {
    const double clipped = value - std::clamp(value, range.low, range.high);
    // Zero is exact, so what is close to it loses no more than itself.
    const double rounded = std::min(step * step / 12, value * value);
    sum += count * (clipped * clipped + rounded);
  }
  return sum;
}

}  // namespace

Histogram::Histogram() : counts_(size_t{1} << (32 - kDroppedBits)) {}

void Histogram::add(std::span<const float> values) {
  for (const float value : values) ++counts_[std::bit_cast<uint32_t>(value) >> kDroppedBits];
}

int64_t Histogram::count() const {
  return std::accumulate(counts_.begin(), counts_.end(), int64_t{0});
}

std::optional<ByteScale> Histogram::best_scale(bool may_clip) const {
  std::vector<Bin> bins;
  Range extremes;
  for (uint32_t index = 0; index < counts_.size(); ++index) {
    if (counts_[index] == 0) continue;
    const double inner = std::bit_cast<float>(index << kDroppedBits);
    const double outer = std::bit_cast<float>(((index + 1) << kDroppedBits) - 1);
    if (!std::isfinite(inner)) return std::nullopt;
    bins.push_back({(inner + outer) / 2, static_cast<double>(counts_[index])});
    extremes = {std::min(extremes.low, outer), std::max(extremes.high, outer)};
  }
  if (bins.empty()) return std::nullopt;

  Range best = extremes;
  double least = squared_error(bins, best);
  for (const auto end : {&Range::high, &Range::low, &Range::high, &Range::low}) {
    Range trial = best;
    trial.*end = extremes.*end;
    for (int i = 0; may_clip && i < kTrials; ++i, trial.*end *= kShrinkage) {
      const double error = squared_error(bins, trial);
      if (error >= least) continue;
      least = error;
      best = trial;
    }
  }
  const double scale = std::max((best.high - best.low) / kSteps, kLeastScale);
  return ByteScale{static_cast<float>(scale), static_cast<uint8_t>(std::lround(-best.low / scale))};
}

}  // namespace wrenlite::quantize

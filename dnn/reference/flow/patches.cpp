#include "dnn/reference/flow/patches.h"

#include <algorithm>
#include <cmath>

namespace wrenlite::dnn {
namespace {

constexpr int kPatchPixels = kPatchSide * kPatchSide;
/// The error that even a perfect match is taken to have, in squared levels of brightness.
constexpr float kLeastError = 0.2F;
/// No patch counts for more than this, however sharp, so that smoothness still averages it.
constexpr float kMostWeight = 10;
/// A patch that lies this many pixels from its block counts half.
constexpr float kHalfWeightDistance = 4;

/// Where a patch starts along one axis: around its block if it can, else as near as both frames
/// show it. It is under 1 if there is no such place.
int patch_start(int wanted, float flow, int last) {
  const auto position = static_cast<float>(wanted) + flow;
  if (wanted >= 1 && wanted <= last && position >= 0 && position <= static_cast<float>(last))
    return wanted;
  // Also false for NaN.
  if (!(std::abs(flow) < static_cast<float>(last))) return 0;
  const auto whole = static_cast<int>(flow);
  const int low = std::max(1, -whole);
  const int high = last - std::max(whole, 0);
  return low <= high ? std::clamp(wanted, low, high) : 0;
}

}  // namespace

PatchMatch PatchMatcher::match(int64_t block_row, int64_t block_column, Shift flow) const {
  constexpr int kBlock = OpticalFlowProblem::kBlockSide;
  const int own_top = static_cast<int>(block_row) * kBlock - (kPatchSide - kBlock) / 2;
  const int own_left = static_cast<int>(block_column) * kBlock - (kPatchSide - kBlock) / 2;
  const int top = patch_start(own_top, flow.down, last_row_);
  const int left = patch_start(own_left, flow.right, last_column_);
  if (top < 1 || left < 1) return {};

  const auto across = static_cast<float>(left - own_left);
  const auto down = static_cast<float>(top - own_top);
  // Where the patch lies in the second frame if its block does not move.
  const Shift origin = {
      static_cast<float>(left) + slopes_.across.right * across + slopes_.down.right * down,
      static_cast<float>(top) + slopes_.across.down * across + slopes_.down.down * down};
  const float x = std::clamp(origin.right + flow.right, 0.0F, static_cast<float>(last_column_ + 1));
  const float y = std::clamp(origin.down + flow.down, 0.0F, static_cast<float>(last_row_ + 1));
  const int column = std::min(static_cast<int>(x), last_column_);
  const int row = std::min(static_cast<int>(y), last_row_);
  const PatchSums s = loops_.compare({first_ + top * pitch_ + left,
                                      second_ + row * pitch_ + column,
                                      pitch_,
                                      {x - static_cast<float>(column), y - static_cast<float>(row)},
                                      slopes_});

  // Taking out the means makes it blind to a change of brightness.
  const auto centred = [](float ab, float a, float b) { return ab - a * b / kPatchPixels; };
  const float xx = std::max(centred(s.xx, s.x, s.x), 0.0F) / 4;
  const float yy = std::max(centred(s.yy, s.y, s.y), 0.0F) / 4;
  // Rounding must not make H indefinite.
  const float most_xy = std::sqrt(xx * yy);
  const float xy = std::clamp(centred(s.xy, s.x, s.y) / 4, -most_xy, most_xy);
  const float xd = centred(s.xd, s.x, s.d) / 2;
  const float yd = centred(s.yd, s.y, s.d) / 2;
  const float error = std::max(centred(s.dd, s.d, s.d), 0.0F);

  // The error stands for noise and occlusion. Texture that is no stronger is mostly noise too.
  const float texture = xx + yy;
  const float noise = error + kLeastError + texture / kMostWeight;
  const float remoteness =
      (across * across + down * down) / (kHalfWeightDistance * kHalfWeightDistance);
  const float weight = texture / ((texture + noise) * noise * (1 + remoteness));
  const Shift tried = {x - origin.right, y - origin.down};
  return {error,
          texture,
          weight * xx,
          weight * xy,
          weight * yy,
          weight * (xx * tried.right + xy * tried.down - xd),
          weight * (xy * tried.right + yy * tried.down - yd)};
}

}  // namespace wrenlite::dnn

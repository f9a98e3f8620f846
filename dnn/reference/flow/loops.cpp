#include "dnn/reference/flow/loops.h"

#include <algorithm>
#include <cmath>

namespace wrenlite::dnn {
namespace {

void luma(const uint8_t* pixels, float* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i, pixels += 4)
    y[i] = static_cast<float>(pixels[0] + 2 * pixels[1] + pixels[2]) / 4;
}

void halve(const float* const* rows, float* y, int64_t count) {
  const auto column = [&](int64_t i) {
    return rows[0][i] + rows[3][i] + 3 * (rows[1][i] + rows[2][i]);
  };
  for (int64_t i = 0; i < count; ++i)
    y[i] = (column(2 * i - 1) + column(2 * i + 2) + 3 * (column(2 * i) + column(2 * i + 1))) / 64;
}

void enlarge(const float* near, const float* far, float* y, int64_t count) {
  const auto column = [&](int64_t i) { return 3 * near[i] + far[i]; };
  for (int64_t i = 0; i < count; ++i)
    y[i] = (3 * column(i / 2) + column(i / 2 + (i % 2 == 0 ? -1 : 1))) / 8;
}

PatchSums compare(const PatchPair& p) {
  constexpr float kCentre = (kPatchSide - 1) / 2.0F;
  const auto between = [](float a, float b, float share) { return a + (b - a) * share; };
  PatchSums sums{};
  for (int row = 0; row < kPatchSide; ++row) {
    for (int column = 0; column < kPatchSide; ++column) {
      const float* first = p.first + row * p.pitch + column;
      const float* second = p.second + row * p.pitch + column;
      const float x = first[1] - first[-1];
      const float y = first[p.pitch] - first[-p.pitch];
      const float sample =
          between(between(second[0], second[1], p.fraction.right),
                  between(second[p.pitch], second[p.pitch + 1], p.fraction.right), p.fraction.down);
      const float across = (static_cast<float>(column) - kCentre) / 2;
      const float down = (static_cast<float>(row) - kCentre) / 2;
      const float d = sample - first[0] +
                      x * (p.slopes.across.right * across + p.slopes.down.right * down) +
                      y * (p.slopes.across.down * across + p.slopes.down.down * down);
      sums = {sums.x + x,      sums.y + y,      sums.d + d,      sums.xx + x * x, sums.xy + x * y,
              sums.yy + y * y, sums.xd + x * d, sums.yd + y * d, sums.dd + d * d};
    }
  }
  return sums;
}

void weigh_links(const FlowRow& row, float smoothness, float edge) {
  const auto weight = [&](int64_t i, int64_t step, Shift slope) {
    const float right = row.right[i + step] - row.right[i] - slope.right;
    const float down = row.down[i + step] - row.down[i] - slope.down;
    return smoothness / (1 + (right * right + down * down) / (edge * edge));
  };
  for (int64_t i = 0; i < row.count; ++i) {
    row.link_across[i] = weight(i, 1, row.slopes.across);
    row.link_below[i] = weight(i, row.pitch, row.slopes.down);
  }
}

void relax(const FlowRow& row) {
  for (int64_t i = 0; i < row.count; ++i) {
    const float left = row.link_across[i - 1];
    const float right = row.link_across[i];
    const float above = row.link_below[i - row.pitch];
    const float below = row.link_below[i];
    const float links = left + right + above + below;
    const float inertia = kFlowInertia * links + kLeastFlowInertia;
    const auto pull = [&](const float* f, float b, float across, float down) {
      return b + inertia * f[0] + left * f[-1] + right * f[1] + above * f[-row.pitch] +
             below * f[row.pitch] + (left - right) * across + (above - below) * down;
    };
    const FlowSlopes& slopes = row.slopes;
    const float x = pull(row.right + i, row.b_x[i], slopes.across.right, slopes.down.right);
    const float y = pull(row.down + i, row.b_y[i], slopes.across.down, slopes.down.down);
    const float xx = row.h_xx[i] + links + inertia;
    const float yy = row.h_yy[i] + links + inertia;
    const float xy = row.h_xy[i];
    const float inverse = 1 / (xx * yy - xy * xy);
    row.next_right[i] = (yy * x - xy * y) * inverse;
    row.next_down[i] = (xx * y - xy * x) * inverse;
  }
}

void to_steps(const float* right, const float* down, float scale, int16_t* y, int64_t count) {
  const auto steps = [&](float pixels) {
    return static_cast<int16_t>(
        std::lrint(std::clamp<float>(pixels * scale, INT16_MIN, INT16_MAX)));
  };
  for (int64_t i = 0; i < count; ++i) {
    y[2 * i] = steps(right[i]);
    y[2 * i + 1] = steps(down[i]);
  }
}

}  // namespace

constinit const FlowLoops kPlainFlowLoops = {luma,        halve, enlarge, compare,
                                             weigh_links, relax, to_steps};

}  // namespace wrenlite::dnn

#include "dnn/reference/flow/field.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "dnn/core/budget.h"

namespace wrenlite::dnn {
namespace {

constexpr float kBlock = OpticalFlowProblem::kBlockSide;
/// In the time that it takes to relax one block.
constexpr int64_t kCostOfMatch = 32;
constexpr int64_t kCostPerThread = 4096;

// In pixels.
/// Where neighbours differ by more, their link gives way, so that objects keep their edges.
constexpr float kMotionEdge = 0.5F;
/// Nearer vectors lead to the same match.
constexpr float kDistinctVector = 0.3F;

/// About the error of a patch that is one pixel off, as a share of its texture.
constexpr float kPoorMatch = 0.5F;
/// A jump must leave no more than this share of the error, which noise alone seldom does.
constexpr float kClearGain = 0.6F;
constexpr Shift kDirections[] = {{1, 0},  {0.7F, 0.7F},   {0, 1},  {-0.7F, 0.7F},
                                 {-1, 0}, {-0.7F, -0.7F}, {0, -1}, {0.7F, -0.7F}};

float squared_length(Shift a) { return a.right * a.right + a.down * a.down; }
Shift operator-(Shift a, Shift b) { return {a.right - b.right, a.down - b.down}; }
Shift operator+(Shift a, Shift b) { return {a.right + b.right, a.down + b.down}; }
Shift operator*(Shift a, float factor) { return {a.right * factor, a.down * factor}; }

}  // namespace

FlowField::FlowField(const Frame& frame, const FlowLoops& loops, const FlowPlane& planes,
                     int64_t count)
    : frame_(frame), loops_(loops), rows_(planes.rows) {
  std::fill_n(planes.memory(frame), count * planes.size(), 0.0F);
  const auto plane = [&](int64_t i) { return planes[i < count ? i : 0].row(frame, 0); };
  first_row_ = {planes.columns, planes.pitch(), {},       plane(0), plane(1), plane(2), plane(3),
                plane(4),       plane(5),       plane(6), plane(7), plane(8), plane(9), plane(10)};
}

FlowRow FlowField::row(int64_t index) const {
  FlowRow r = first_row_;
  r.slopes = {slopes_.across * kBlock, slopes_.down * kBlock};
  for (float** plane : {&r.right, &r.down, &r.h_xx, &r.h_xy, &r.h_yy, &r.b_x, &r.b_y,
                        &r.link_across, &r.link_below, &r.next_right, &r.next_down}) {
    *plane += index * r.pitch;
  }
  return r;
}

Shift FlowField::at(int64_t row, int64_t column) const {
  const int64_t place = row * first_row_.pitch + column;
  return {first_row_.right[place], first_row_.down[place]};
}

void FlowField::for_each_row(int64_t cost, FunctionRef<void(int64_t)> task) const {
  checkpoint();
  const int64_t grain = ceil_div(kCostPerThread, cost * first_row_.count);
  frame_.pool->parallel_ranges(rows_, grain, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) task(index);
  });
}

void FlowField::take_next() {
  std::swap(first_row_.right, first_row_.next_right);
  std::swap(first_row_.down, first_row_.next_down);
}

void FlowField::enlarge(FlowField& coarse) {
  slopes_ = coarse.slopes_;
  const FlowRow from = coarse.row(0);
  const auto enlarge_plane = [&](float* x, float* y, float across, float down) {
    // The slopes carry the flow on past the edges.
    const int64_t last = (coarse.rows_ - 1) * from.pitch;
    for (int64_t i = 0; i < from.count; ++i) {
      x[i - from.pitch] = x[i] - down;
      x[last + from.pitch + i] = x[last + i] + down;
    }
    for (int64_t i = -from.pitch; i <= last + from.pitch; i += from.pitch) {
      x[i - 1] = x[i] - across;
      x[i + from.count] = x[i + from.count - 1] + across;
    }
    for_each_row(1, [&](int64_t index) {
      const float* near = x + index / 2 * from.pitch;
      loops_.enlarge(near, near + (index % 2 == 0 ? -from.pitch : from.pitch),
                     y + index * first_row_.pitch, first_row_.count);
    });
  };
  enlarge_plane(from.right, first_row_.right, from.slopes.across.right, from.slopes.down.right);
  enlarge_plane(from.down, first_row_.down, from.slopes.across.down, from.slopes.down.down);
}

void FlowField::search(const PatchMatcher& matcher, int64_t reach) {
  Shift best;
  float least = std::numeric_limits<float>::infinity();
  for (int64_t down = -reach; down <= reach; ++down) {
    checkpoint();
    for (int64_t right = -reach; right <= reach; ++right) {
      const Shift flow = {static_cast<float>(right), static_cast<float>(down)};
      // This settles a blank frame on no motion.
      float error = 1e-3F * squared_length(flow);
      for (int64_t i = 1; i < rows_; i += 2) {
        for (int64_t j = 1; j < first_row_.count; j += 2)
          error += std::sqrt(matcher.match(i, j, flow).error);
      }
      if (error < least) best = flow;
      least = std::min(least, error);
    }
  }
  for (int64_t i = 0; i < rows_; ++i) {
    std::fill_n(row(i).right, first_row_.count, best.right);
    std::fill_n(row(i).down, first_row_.count, best.down);
  }
}

PatchMatch FlowField::best_match(const PatchMatcher& matcher, const FlowCandidates& candidates,
                                 int64_t row, int64_t column, Shift& flow) const {
  PatchMatch best = matcher.match(row, column, flow);
  const auto consider = [&](Shift other, float most_error) {
    const PatchMatch match = matcher.match(row, column, other);
    if (match.error >= std::min(best.error, most_error)) return;
    best = match;
    flow = other;
  };
  const auto consider_block = [&](int64_t i, int64_t j) {
    if (i < 0 || i >= rows_ || j < 0 || j >= first_row_.count) return;
    const Shift other = at(i, j) + slopes_.down * (kBlock * static_cast<float>(row - i)) +
                        slopes_.across * (kBlock * static_cast<float>(column - j));
    if (squared_length(other - flow) >= kDistinctVector * kDistinctVector)
      consider(other, best.error);
  };
  for (const int64_t hop : {-candidates.distance, candidates.distance}) {
    consider_block(row + hop, column);
    consider_block(row, column + hop);
  }
  if (candidates.reach > 0 && best.error > kPoorMatch * best.texture) {
    const Shift centre = flow;
    const float most_error = kClearGain * best.error;
    for (const Shift direction : kDirections)
      consider(centre + direction * candidates.reach, most_error);
  }
  return best;
}

void FlowField::match(const PatchMatcher& matcher, const FlowCandidates& candidates) {
  for_each_row(kCostOfMatch, [&](int64_t i) {
    const FlowRow r = row(i);
    for (int64_t j = 0; j < r.count; ++j) {
      Shift flow = at(i, j);
      const PatchMatch best = best_match(matcher, candidates, i, j, flow);
      r.next_right[j] = flow.right;
      r.next_down[j] = flow.down;
      r.h_xx[j] = best.h_xx;
      r.h_xy[j] = best.h_xy;
      r.h_yy[j] = best.h_yy;
      r.b_x[j] = best.b_x;
      r.b_y[j] = best.b_y;
    }
  });
  take_next();
}

void FlowField::solve(int steps, float smoothness) {
  for_each_row(1, [&](int64_t index) {
    const FlowRow r = row(index);
    loops_.weigh_links(r, smoothness, kMotionEdge);
    // No link leaves the frame.
    const int64_t written = round_up(r.count, kFlowRowGranule);
    std::fill(r.link_across + r.count - 1, r.link_across + written, 0.0F);
    std::fill(r.link_below + (index + 1 < rows_ ? r.count : 0), r.link_below + written, 0.0F);
  });
  for (int step = 0; step < steps; ++step) {
    for_each_row(1, [&](int64_t index) { loops_.relax(row(index)); });
    take_next();
  }
}

/// The mean difference between neighbours that both have texture, and no edge of motion between
/// them, over a sample of the blocks.
void FlowField::estimate_slopes() {
  constexpr int64_t kSamplesPerSide = 12;
  constexpr float kOutlier = 0.3F / kBlock;
  constexpr float kSteepest = 0.5F;
  constexpr float kWeightOfLast = 1e-3F;
  const FlowRow& r = first_row_;
  const int64_t span = std::max<int64_t>(1, std::min(rows_, r.count) / kSamplesPerSide);
  const float per_pixel = 1 / (kBlock * static_cast<float>(span));
  const auto estimate = [&](int64_t down, int64_t across, Shift last) {
    Shift sum = last * kWeightOfLast;
    Shift total = {kWeightOfLast, kWeightOfLast};
    for (int64_t i = 0; i + down < rows_; i += span) {
      for (int64_t j = 0; j + across < r.count; j += span) {
        const Shift slope = (at(i + down, j + across) - at(i, j)) * per_pixel;
        const float trust = 1 / (1 + squared_length(slope - last) / (kOutlier * kOutlier));
        const int64_t a = i * r.pitch + j;
        const int64_t b = a + down * r.pitch + across;
        const Shift weight =
            Shift{std::min(r.h_xx[a], r.h_xx[b]), std::min(r.h_yy[a], r.h_yy[b])} * trust;
        sum = sum + Shift{slope.right * weight.right, slope.down * weight.down};
        total = total + weight;
      }
    }
    return Shift{std::clamp(sum.right / total.right, -kSteepest, kSteepest),
                 std::clamp(sum.down / total.down, -kSteepest, kSteepest)};
  };
  slopes_ = {estimate(0, span, slopes_.across), estimate(span, 0, slopes_.down)};
}

void FlowField::write(int16_t* y) const {
  for_each_row(1, [&](int64_t index) {
    const FlowRow r = row(index);
    loops_.to_steps(r.right, r.down, OpticalFlowProblem::kStepsPerPixel, y + 2 * index * r.count,
                    r.count);
  });
}

}  // namespace wrenlite::dnn

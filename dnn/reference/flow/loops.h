#pragma once

#include <cstdint>

/// The inner loops of optical flow. Their rows of floats lie in a FlowPlane, so a loop may read and
/// write up to the next multiple of kFlowRowGranule.
namespace wrenlite::dnn {

inline constexpr int64_t kFlowRowGranule = 32;
inline constexpr int kPatchSide = 8;

/// A displacement in pixels.
struct Shift {
  float right = 0;
  float down = 0;
};

/// How the flow changes with each pixel, as under a rotation or a zoom.
struct FlowSlopes {
  Shift across;
  Shift down;
};

/// The top left corners of a patch in two frames. The first has a pixel to spare on each side, and
/// the second one on the right and below.
struct PatchPair {
  const float* first;
  const float* second;
  int64_t pitch;
  /// From `second` to where the patch is sampled, each from 0 to 1.
  Shift fraction;
  FlowSlopes slopes;
};

/// Sums over a patch. x and y are the first frame's central differences, which are twice its
/// gradient. d is the second frame less the first, corrected to first order for the slopes.
struct PatchSums {
  float x, y, d;
  float xx, xy, yy, xd, yd, dd;
};

/// One row of blocks. A block's flow f costs f' H f - 2 f' b, and each link to a neighbour costs
/// its weight times the square of their difference, less what the slopes explain.
struct FlowRow {
  int64_t count;
  /// From a block to the one below, in all of these.
  int64_t pitch;
  /// Per block, not per pixel.
  FlowSlopes slopes;
  float* right;
  float* down;
  float* h_xx;
  float* h_xy;
  float* h_yy;
  float* b_x;
  float* b_y;
  /// The weights of the links to the next block across and below. They are 0 where there is none.
  float* link_across;
  float* link_below;
  float* next_right;
  float* next_down;
};

/// A block's link to its own last value, as a share of its other links. It damps Jacobi's method.
inline constexpr float kFlowInertia = 0.125F;
inline constexpr float kLeastFlowInertia = 1e-3F;

struct FlowLoops {
  /// (R + 2 G + B) / 4, which suits RGBA and BGRA. It reads exactly `count` pixels.
  void (*luma)(const uint8_t* pixels, float* y, int64_t count);
  /// y[i] is the columns from 2 i - 1 to 2 i + 2 of four rows, weighted 1 3 3 1 both ways.
  void (*halve)(const float* const* rows, float* y, int64_t count);
  /// Doubles a field and its size. y[2 i] and y[2 i + 1] are a quarter of the way from near[i] to
  /// its left and right neighbour, and the same towards `far`.
  void (*enlarge)(const float* near, const float* far, float* y, int64_t count);
  PatchSums (*compare)(const PatchPair& patches);
  /// Sets each link to `smoothness` / (1 + its difference squared / `edge` squared).
  void (*weigh_links)(const FlowRow& row, float smoothness, float edge);
  /// One step of Jacobi's method, into `next_right` and `next_down`.
  void (*relax)(const FlowRow& row);
  /// Scales, rounds, saturates and interleaves. It writes exactly `count` pairs.
  void (*to_steps)(const float* right, const float* down, float scale, int16_t* y, int64_t count);
};

extern const FlowLoops kPlainFlowLoops;

}  // namespace wrenlite::dnn

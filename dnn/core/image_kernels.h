#pragma once

#include <array>
#include <optional>
#include <variant>

#include "dnn/core/kernel.h"
#include "dnn/core/roi_pooling.h"
#include "dnn/core/sampling.h"
#include "dnn/core/window.h"

/// Operands are dense, and float32 unless stated. A shape `x` is {N, C, space...} with no empty
/// spatial axis, and its images lie channels-last in memory.
namespace wrenlite::dnn {

/// Where the outputs along one axis of an image come from.
struct AxisTaps {
  int64_t input = 1;
  int64_t output = 1;
  /// int64 {output, taps}, all in range. Without them, the axis stays as it is.
  Tensor indices;
  /// float32, of the same shape. Without them, there is one tap.
  Tensor weights;

  int64_t taps() const { return indices ? indices.shape()[1] : 1; }
};

/// y[n, i, j, c] = the sum over s and t of
///   rows.weights[i, s] * columns.weights[j, t] * x[n, rows.indices[i, s], columns.indices[j, t],
///   c]
/// The columns have indices. Without weights, it copies elements of any type. With them, y is
/// float32, and x is float32 or, if the rows have indices, uint8. Frame: x -> y.
struct ResizeProblem {
  /// Narrower pixels of y have no gaps between them.
  static constexpr int64_t kWidePixelBytes = 32;

  DType dtype = DType::f32;
  int64_t images = 1;
  AxisTaps rows;
  AxisTaps columns;
  int64_t channels = 1;
  /// The elements from one pixel of y to the next.
  int64_t y_pitch = 1;
};

/// Interpolates images of 1 to 3 spatial axes at points, which need not be finite.
/// Frame: x, points {sets, points, coordinates} with the innermost axis's coordinate first, and
/// if `chooses_images` the int64 image of each set -> y {sets, points, C}.
struct SampleProblem {
  Shape x;
  int64_t sets = 1;
  int64_t points = 1;
  std::variant<GridSampling, RemapSampling> sampling;
  /// If not, set i is for image i.
  bool chooses_images = false;
};

/// What the problems that pool regions of interest share. Each region of the images `x` is cut into
/// bins, giving y {count, rows, columns, C}.
struct Regions {
  Shape x;
  int64_t count = 1;
  /// Rows, then columns.
  std::array<int64_t, 2> bins{1, 1};
  /// Takes a region's coordinates to pixels.
  float scale = 1;
};

/// Frame: x, regions {count, 4} as left, top, right, bottom, the int64 image of each -> y.
struct RoiAlignProblem {
  /// Per bin and axis. Regions come from data, and must not be able to make a run endless.
  static constexpr int64_t kMaxSamples = 4096;

  Regions regions;
  RoiPooling pooling = RoiPooling::average;
  /// Per bin: vertical, then horizontal. 0 takes about one sample per pixel.
  std::array<int64_t, 2> samples{};
  /// Subtracted from scaled coordinates.
  float offset = 0;
  /// If given, smaller regions are enlarged to this many pixels.
  std::optional<float> least_size;
  /// Whether the edge reaches one pixel outwards, rather than fading to zero.
  bool extends_edge = true;
};

/// Fast R-CNN's RoIPool: bins are whole pixels, and an empty one gives 0.
/// Frame: x, regions {count, 5} as image, left, top, right, bottom -> y.
struct RegionPoolProblem {
  Regions regions;
  bool average = false;
};

/// Averages a grid of bilinear samples in each bin, leaving out those outside the image.
/// Frame: x, regions as for RegionPoolProblem, shifts {count, 2 * classes, parts, parts} or null
/// -> y. Each class is an equal share of the channels.
struct DeformableRegionPoolProblem {
  Regions regions;
  int64_t samples_per_side = 1;
  /// Takes a shift to a fraction of the region's size.
  float shift_scale = 1;
  int64_t classes = 1;
  int64_t parts = 1;
};

/// Non-maximum suppression for each image and class, from the highest score down.
/// Frame: boxes {images, boxes, 4}, scores {images, classes, boxes}, the int64 limit per class, the
/// IoU threshold, the score threshold or null -> dynamic int64 {kept, 3}: image, class and box.
struct ScoredNmsProblem {
  int64_t images = 1;
  int64_t classes = 1;
  int64_t boxes = 1;
  /// Whether a box is its centre and size, not two opposite corners.
  bool centred_boxes = false;
};

/// Non-maximum suppression of boxes that come best first.
/// Frame: boxes {images, boxes, 4} as x0, y0, x1, y1 -> the int32 indices of those kept
/// {images, limit}, padded with the last one; how many they are {images}, or null.
struct SortedNmsProblem {
  int64_t images = 1;
  int64_t boxes = 1;
  int64_t limit = 0;
  float iou_threshold = 0;
};

/// Frame: float32 or float64 x {planes, input pixels} -> the int64 index in x of the first maximum
/// under each window, {planes, output pixels}.
struct MaxPoolIndicesProblem {
  DType dtype = DType::f32;
  int64_t planes = 1;
  Window window;
  /// Whether the first spatial axis, not the last, counts fastest in an index.
  bool column_major = false;
};

/// Col2Im. Each pixel adds up its terms in the order of their taps.
/// Frame: x {planes, taps, the window's output pixels} -> y {planes, its input pixels}.
struct SumPatchesProblem {
  int64_t planes = 1;
  Window window;
};

enum class FlowEffort : uint8_t { low, medium, high };

/// Where each block of a frame has moved to in the next frame.
/// Frame: uint8 {clips, frames, height, width, 4} as RGBA or BGRA -> int16 {clips, frames - 1,
/// blocks down, blocks across, 2} as rightwards and downwards. The last blocks may be partial.
struct OpticalFlowProblem {
  static constexpr int64_t kBlockSide = 4;
  static constexpr int kStepsPerPixel = 32;
  static constexpr int64_t kLongestSide = 1 << 15;

  int64_t clips = 1;
  int64_t frames = 2;
  int64_t height = 1;
  int64_t width = 1;
  FlowEffort effort = FlowEffort::medium;
};

/// The part of the kernel table for sampling and detection. By default a kernel has no `run`.
class ImageKernels {
 public:
  virtual ~ImageKernels() = default;

  virtual Kernel resize(const ResizeProblem&, int /*threads*/) const { return {}; }
  virtual Kernel sample(const SampleProblem&) const { return {}; }
  virtual Kernel roi_align(const RoiAlignProblem&, int /*threads*/) const { return {}; }
  virtual Kernel region_pool(const RegionPoolProblem&) const { return {}; }
  virtual Kernel deformable_region_pool(const DeformableRegionPoolProblem&, int /*threads*/) const {
    return {};
  }
  virtual Kernel scored_nms(const ScoredNmsProblem&, int /*threads*/) const { return {}; }
  virtual Kernel sorted_nms(const SortedNmsProblem&) const { return {}; }
  virtual Kernel max_pool_indices(const MaxPoolIndicesProblem&, int /*threads*/) const {
    return {};
  }
  virtual Kernel sum_patches(const SumPatchesProblem&) const { return {}; }
  virtual Kernel optical_flow(const OpticalFlowProblem&, int /*threads*/) const { return {}; }
};

}  // namespace wrenlite::dnn

#pragma once

#include "dnn/core/sampling.h"
#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn {
struct FlowLoops;
}

namespace wrenlite::dnn::cpu {

/// Output line i is the sum over t of weights[i, t] * line indices[i, t].
struct LineTaps {
  const int32_t* indices = nullptr;
  const float* weights = nullptr;
  int64_t count = 0;
};

/// Taps within a line, with an entry for each vector of outputs and each tap.
struct LaneTaps {
  static constexpr int64_t kMaxWindowVectors = 10;

  /// The whole vectors of the line that hold an entry's elements. With none, they are gathered.
  struct Window {
    int32_t start = 0;
    int32_t vectors = 0;
  };

  const Window* windows = nullptr;
  /// An aligned vector for each entry, counted from its window's start.
  const int32_t* indices = nullptr;
  /// Likewise. If null, there is one tap, whose bits are copied.
  const float* weights = nullptr;
  int64_t count = 1;
  /// The line's length if it is shorter than a window, and otherwise 0.
  int64_t short_length = 0;
};

/// y {count, channels} from a channels-last image, which has under 2^31 elements.
struct GridArgs {
  const float* image = nullptr;
  int64_t channels = 1;
  int axes = 2;
  /// The innermost first. Each is exact as a float.
  int32_t extents[3] = {};
  GridSampling sampling;
  /// {count, axes}
  const float* points = nullptr;
  int64_t count = 0;
  float* y = nullptr;
};

/// One output line of MaxPoolIndicesProblem, in a plane of under 2^31 elements.
struct LargestArgs {
  const float* plane = nullptr;
  /// Where in the plane the input lines under the window start.
  const int32_t* lines = nullptr;
  int64_t line_count = 0;
  WindowAxis width;
  /// Is added to each index.
  int64_t first_index = 0;
  int64_t* y = nullptr;
};

/// A box's low and high corners, then its area.
inline constexpr int64_t kBoxFields = 5;

/// Resizing, sampling and indexing.
struct SamplingLoops {
  void (*blend_lines)(Source x, const LineTaps& taps, Target y, int64_t rows, int64_t columns);
  void (*blend_byte_lines)(Rows<const uint8_t> x, const LineTaps& taps, Target y, int64_t rows,
                           int64_t columns);
  /// Row i of y comes from row lines[i] of x or, if that is null, from row i.
  void (*blend_lanes)(Source x, const int32_t* lines, const LaneTaps& taps, Target y, int64_t rows,
                      int64_t columns);
  void (*sample_grid)(const GridArgs& args);
  void (*find_largest)(const LargestArgs& args);
  /// Whether the IoU of `box` with any of `others` {kBoxFields, count} exceeds the threshold.
  bool (*overlaps_any)(const float* box, Source others, int64_t count, float threshold);
  const FlowLoops* flow;
};

}  // namespace wrenlite::dnn::cpu

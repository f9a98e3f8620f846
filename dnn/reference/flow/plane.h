#pragma once

#include "dnn/core/arithmetic.h"
#include "dnn/core/kernel.h"
#include "dnn/reference/flow/loops.h"

namespace wrenlite::dnn {

/// A matrix of floats in scratch memory. It has a spare row above and below, and spare columns on
/// the left and after its last granule.
struct FlowPlane {
  static constexpr int64_t kMargin = kBufferAlignment / sizeof(float);

  int64_t rows = 0;
  int64_t columns = 0;
  /// In floats from the start of the scratch memory.
  int64_t start = 0;

  int64_t pitch() const { return round_up(columns, kFlowRowGranule) + kMargin; }
  /// With all that is spare.
  int64_t size() const { return (rows + 2) * pitch() + kMargin; }
  float* memory(const Frame& frame) const {
    return reinterpret_cast<float*>(frame.scratch) + start;
  }
  float* row(const Frame& frame, int64_t index) const {
    return memory(frame) + (index + 1) * pitch() + kMargin;
  }

  /// The plane that lies `index` such planes further on.
  FlowPlane operator[](int64_t index) const { return {rows, columns, start + index * size()}; }

  /// Takes room for `count` planes from `end` on, and returns the first.
  static FlowPlane take(int64_t& end, int64_t rows, int64_t columns, int64_t count) {
    const FlowPlane first{rows, columns, end};
    end = first[count].start;
    return first;
  }
};

}  // namespace wrenlite::dnn

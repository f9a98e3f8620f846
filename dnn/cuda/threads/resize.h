#pragma once

#include "dnn/cuda/threads/elements.h"
#include "dnn/cuda/threads/walk.h"

namespace wrenlite::dnn::cuda {

/// A thread per element of the result: see ResizeProblem.
struct ResizeImage {
  /// AxisTaps on the GPU.
  struct Taps {
    uint32_t input;
    Divisor output;
    uint32_t count;
    const int64_t* indices;
    const float* weights;

    WRENLITE_HOST_DEVICE uint32_t index(uint32_t place, uint32_t tap) const {
      return indices != nullptr ? indices[place * count + tap] : place;
    }
    WRENLITE_HOST_DEVICE float weight(uint32_t place, uint32_t tap) const {
      return weights != nullptr ? weights[place * count + tap] : 1;
    }
  };

  Taps rows;
  Taps columns;
  Divisor channels;
  uint32_t y_pitch;
  int size;
  Source x;
  void* y = nullptr;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const uint32_t channel = channels.take_from(thread);
    const uint32_t to = thread * y_pitch + channel;
    const uint32_t j = columns.output.take_from(thread);
    const uint32_t i = rows.output.take_from(thread);
    const auto from = [&](uint32_t s, uint32_t t) {
      const uint32_t line = thread * rows.input + rows.index(i, s);
      return (line * columns.input + columns.index(j, t)) * channels.value() + channel;
    };
    if (columns.weights == nullptr) return move_element(size, y, to, x.data, from(0, 0));
    float sum = 0;
    for (uint32_t s = 0; s < rows.count; ++s) {
      float along_row = 0;
      for (uint32_t t = 0; t < columns.count; ++t)
        along_row += columns.weight(j, t) * x.load<float>(from(s, t));
      sum += rows.weight(i, s) * along_row;
    }
    static_cast<float*>(y)[to] = sum;
  }
};

}  // namespace wrenlite::dnn::cuda

#pragma once

#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// Lists the input lines under an output line, and returns how many there are. Lines are counted
/// over the whole batch, and locate(number) gives the address of one of the input.
template <class Locate>
int64_t find_input_lines(const Window& w, int64_t output_line, const Locate& locate,
                         LineArgs::Input* inputs) {
  const int64_t plane = output_line / w.height.output;
  const int64_t y = output_line % w.height.output;
  const int64_t z = plane % w.depth.output;
  const IndexRange depth_taps = w.depth.taps_inside(z);
  const IndexRange height_taps = w.height.taps_inside(y);
  int64_t count = 0;
  for (int64_t kz = depth_taps.begin; kz < depth_taps.end; ++kz) {
    const int64_t input_plane = plane / w.depth.output * w.depth.input + w.depth.source(z, kz);
    for (int64_t ky = height_taps.begin; ky < height_taps.end; ++ky) {
      inputs[count++] = {locate(input_plane * w.height.input + w.height.source(y, ky)),
                         (kz * w.height.kernel + ky) * w.width.kernel};
    }
  }
  return count;
}

}  // namespace wrenlite::dnn::cpu

#pragma once

#include "dnn/cpu/work.h"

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

/// A few long lines, as a signal has, are cut into pieces for the threads.
class LinePieces {
 public:
  struct Piece {
    int64_t line;
    int64_t first_input;
    int64_t first_output;
    /// As a line of its own.
    WindowAxis width;
  };

  LinePieces(const WindowAxis& width, int64_t lines, int64_t channels, int threads)
      : width_(width), lines_(lines) {
    constexpr int64_t kLinesPerThread = 4;
    if (threads > 1 && lines < kLinesPerThread * threads)
      per_line_ = std::clamp<int64_t>(width.output / grain_for(channels), 1, threads);
  }

  int64_t count() const { return lines_ * per_line_; }
  /// How many are worth a thread.
  int64_t grain(int64_t channels) const { return grain_for(width_.output / per_line_ * channels); }

  Piece operator[](int64_t index) const {
    if (per_line_ == 1) return {index, 0, 0, width_};
    const IndexRange outputs = part_of(width_.output, per_line_, index % per_line_);
    const int64_t start = width_.source(outputs.begin, 0);
    Piece piece{index / per_line_, std::clamp<int64_t>(start, 0, width_.input), outputs.begin,
                width_};
    piece.width.input -= piece.first_input;
    piece.width.output = outputs.size();
    piece.width.pad_begin = piece.first_input - start;
    return piece;
  }

 private:
  WindowAxis width_;
  int64_t lines_;
  int64_t per_line_ = 1;
};

}  // namespace wrenlite::dnn::cpu

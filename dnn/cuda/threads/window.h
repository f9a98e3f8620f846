#pragma once

#include "dnn/core/window.h"
#include "dnn/cuda/threads/functions.h"
#include "dnn/cuda/threads/walk.h"

/// One thread per element of a channels-last result, so that neighbours read adjacent channels.
namespace wrenlite::dnn::cuda {

class ImageThreads {
 public:
  struct Position {
    uint32_t channel;
    /// Counted over the whole batch.
    uint32_t pixel;
    uint32_t x;
    uint32_t y;
    uint32_t z;
    uint32_t image;
  };

  ImageThreads(int64_t batch, const Window& window, int64_t channels)
      : count_(batch * window.output_pixels() * channels),
        channels_(channels),
        width_(window.width.output),
        height_(window.height.output),
        depth_(window.depth.output) {}

  uint32_t count() const { return count_; }

  constexpr Position operator[](uint32_t thread) const {
    Position at{.channel = channels_.take_from(thread)};
    at.pixel = thread;
    at.x = width_.take_from(thread);
    at.y = height_.take_from(thread);
    at.z = depth_.take_from(thread);
    at.image = thread;
    return at;
  }

 private:
  uint32_t count_;
  Divisor channels_;
  Divisor width_;
  Divisor height_;
  Divisor depth_;
};

/// The taps of one output position that meet the input, along one axis.
struct TapRun {
  int32_t first_tap = 0;
  int32_t tap_step = 1;
  int32_t first_source = 0;
  int32_t source_step = 0;
  int32_t count = 0;

  static constexpr TapRun forward(const WindowAxis& axis, int64_t position) {
    const IndexRange taps = axis.taps_inside(position);
    return {int32_t(taps.begin), 1, int32_t(axis.source(position, taps.begin)),
            int32_t(axis.dilation), int32_t(taps.size())};
  }

  /// The taps whose distance is a whole number of strides are evenly spaced too.
  static constexpr TapRun transposed(const WindowAxis& axis, int64_t position) {
    TapRun run;
    for (int32_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t distance = position - axis.source(0, tap);
      if (distance % axis.stride != 0 || !axis.is_inside(distance / axis.stride)) continue;
      const auto source = int32_t(distance / axis.stride);
      if (run.count == 0) run = {tap, 1, source};
      if (run.count == 1) {
        run.tap_step = tap - run.first_tap;
        run.source_step = source - run.first_source;
      }
      ++run.count;
    }
    return run;
  }

  constexpr uint32_t tap(int32_t i) const { return first_tap + i * tap_step; }
  constexpr uint32_t source(int32_t i) const { return first_source + i * source_step; }
};

/// Calls visit(tap, input pixel) for each tap of an output pixel that meets the input.
template <class Visit>
WRENLITE_HOST_DEVICE void for_each_tap(const Window& w, const ImageThreads::Position& at,
                                       bool transposed, const Visit& visit) {
  const auto run = [&](const WindowAxis& axis, uint32_t position) {
    return transposed ? TapRun::transposed(axis, position) : TapRun::forward(axis, position);
  };
  const TapRun z = run(w.depth, at.z);
  const TapRun y = run(w.height, at.y);
  const TapRun x = run(w.width, at.x);
  for (int32_t i = 0; i < z.count; ++i) {
    for (int32_t j = 0; j < y.count; ++j) {
      const uint32_t taps = (z.tap(i) * w.height.kernel + y.tap(j)) * w.width.kernel;
      const uint32_t row =
          ((at.image * w.depth.input + z.source(i)) * w.height.input + y.source(j)) * w.width.input;
      for (int32_t k = 0; k < x.count; ++k) visit(taps + x.tap(k), row + x.source(k));
    }
  }
}

struct Pool {
  ImageThreads threads;
  PoolProblem problem;
  float* y;
  const float* x;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const PoolProblem& p = problem;
    const ImageThreads::Position at = threads[thread];
    const bool takes_maximum = p.mode == PoolMode::max;
    float result = takes_maximum ? formula::kLowest<float> : 0;
    for_each_tap(p.window, at, false, [&](uint32_t, uint32_t source) {
      const float value = x[source * uint32_t(p.x_pitch) + at.channel];
      result = takes_maximum ? formula::maximum(result, value) : result + value;
    });
    if (!takes_maximum) {
      result /= p.divisor(p.window.depth, at.z) * p.divisor(p.window.height, at.y) *
                p.divisor(p.window.width, at.x);
    }
    y[at.pixel * p.y_pitch + at.channel] = result;
  }
};

/// Any convolution, without a library. It is at its best with few inputs per group.
struct DirectConv {
  ImageThreads threads;
  Window window;
  bool transposed;
  uint32_t group_inputs;
  Divisor group_outputs;
  uint32_t out_channels;
  uint32_t x_pitch;
  uint32_t y_pitch;
  uint32_t residual_pitch;
  Epilogue epilogue;
  float* y;
  const float* x;
  /// {taps, group_inputs, out_channels}
  const float* weights;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const ImageThreads::Position at = threads[thread];
    uint32_t group = at.channel;
    group_outputs.take_from(group);
    float sum = 0;
    for_each_tap(window, at, transposed, [&](uint32_t tap, uint32_t source) {
      const uint32_t first = source * x_pitch + group * group_inputs;
      for (uint32_t i = 0; i < group_inputs; ++i) {
        sum += x[first + i] * weights[(tap * group_inputs + i) * out_channels + at.channel];
      }
    });
    y[at.pixel * y_pitch + at.channel] =
        epilogue(sum, at.channel, at.pixel * residual_pitch + at.channel);
  }
};

}  // namespace wrenlite::dnn::cuda

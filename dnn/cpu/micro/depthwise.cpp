#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

// Enough independent sums to fill two FMA units with a latency of four.
constexpr int kPixels = 8;

/// kPixels outputs side by side. Each input vector is loaded once, for all the outputs it feeds.
template <int Kernel, int Stride>
struct SlidingTaps {
  static constexpr int kSpan = (kPixels - 1) * Stride + Kernel;

  HWY_INLINE SlidingTaps(const WindowAxis& width, int64_t first_output)
      : first(first_output * Stride - width.pad_begin) {
    const int64_t begin = least(greatest(-first, 0), kSpan);
    const int64_t end = least(greatest(width.input - first, begin), kSpan);
    inside = (1U << end) - (1U << begin);
  }

  template <class Lanes>
  HWY_INLINE void accumulate(const float* line, int64_t pitch, const float* weights, Lanes lanes,
                             Vec (&sums)[kPixels]) const {
    Vec w[Kernel];
    WRENLITE_UNROLL for (int t = 0; t < Kernel; ++t) w[t] = hn::Load(kTag, weights + t * kLanes);
    int64_t offset = first * pitch;
    WRENLITE_UNROLL for (int column = 0; column < kSpan; ++column, offset += pitch) {
      // Skipping the padding is a branch that is almost always predicted.
      if (HWY_UNLIKELY((inside >> column & 1) == 0)) continue;
      const Vec x = lanes.load(line + offset);
      WRENLITE_UNROLL for (int p = 0; p < kPixels; ++p) {
        const int tap = column - p * Stride;
        if (tap >= 0 && tap < Kernel) sums[p] = hn::MulAdd(x, w[tap], sums[p]);
      }
    }
  }

  int64_t first;
  uint32_t inside;
};

/// Any kernel width, stride and dilation.
struct GeneralTaps {
  HWY_INLINE GeneralTaps(const WindowAxis& axis, int64_t first_output)
      : width(axis), first(first_output * axis.stride - axis.pad_begin) {}

  template <class Lanes>
  HWY_INLINE void accumulate(const float* line, int64_t pitch, const float* weights, Lanes lanes,
                             Vec (&sums)[kPixels]) const {
    for (int64_t tap = 0; tap < width.kernel; ++tap) {
      const Vec w = hn::Load(kTag, weights + tap * kLanes);
      int64_t column = first + tap * width.dilation;
      WRENLITE_UNROLL for (int p = 0; p < kPixels; ++p, column += width.stride) {
        if (column < 0 || column >= width.input) continue;
        sums[p] = hn::MulAdd(lanes.load(line + column * pitch), w, sums[p]);
      }
    }
  }

  const WindowAxis& width;
  int64_t first;
};

template <class Taps>
HWY_NOINLINE void convolve_line(const DepthwiseArgs& shared_args) {
  // A copy, so that the compiler knows that stores leave it alone.
  const DepthwiseArgs args = shared_args;
  const Epilogue& epilogue = args.epilogue;
  const SplitActivation activation(shared_args.epilogue.activation);
  const Vec low = splat(activation.low);
  const Vec high = splat(activation.high);

  for (int64_t first = 0; first < args.width.output; first += kPixels) {
    const Taps taps(shared_args.width, first);
    const int64_t count = least(kPixels, args.width.output - first);
    const Target y{args.y.data + first * args.y.pitch, args.y.pitch};
    for_each_vector(args.channels, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      Vec sums[kPixels];
      const Vec bias = epilogue.bias ? lanes.load(epilogue.bias + c) : zero();
      WRENLITE_UNROLL for (Vec& sum : sums) sum = bias;
      for (int64_t i = 0; i < args.input_count; ++i) {
        const float* weights = args.weights + c * args.taps + args.inputs[i].first_tap * kLanes;
        taps.accumulate(args.inputs[i].pixels + c, args.x_pitch, weights, lanes, sums);
      }
      if (HWY_UNLIKELY(epilogue.addend.data != nullptr)) {
        WRENLITE_UNROLL for (int p = 0; p < kPixels; ++p) {
          if (p < count)
            sums[p] += lanes.load(epilogue.addend.data + (first + p) * epilogue.addend.pitch + c);
        }
      }
      WRENLITE_UNROLL for (int p = 0; p < kPixels; ++p) {
        if (p < count) lanes.store(clamp(sums[p], low, high), y.data + p * y.pitch + c);
      }
    });
    activation.finish(y, count, args.channels);
  }
}

}  // namespace

void depthwise(const DepthwiseArgs& args) {
  const auto is = [&](int64_t kernel, int64_t stride) {
    return args.width.kernel == kernel && args.width.stride == stride && args.width.dilation == 1;
  };
  if (is(3, 1)) return convolve_line<SlidingTaps<3, 1>>(args);
  if (is(3, 2)) return convolve_line<SlidingTaps<3, 2>>(args);
  if (is(5, 1)) return convolve_line<SlidingTaps<5, 1>>(args);
  if (is(5, 2)) return convolve_line<SlidingTaps<5, 2>>(args);
  if (is(7, 1)) return convolve_line<SlidingTaps<7, 1>>(args);
  convolve_line<GeneralTaps>(args);
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

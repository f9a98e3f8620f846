#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

/// Slides a square window along the line, for one vector of channels. The weights stay in
/// registers, and each input is loaded once and added to all the outputs that are under way.
template <int Kernel, int Stride, class Lanes>
HWY_INLINE void slide(const DepthwiseArgs& args, const SplitActivation& activation, int64_t c,
                      Lanes lanes) {
  constexpr int kUnderWay = (Kernel + Stride - 1) / Stride;
  static constexpr float kZeros[kLanes] = {};

  // Lines in the padding read zeros, by not advancing.
  const float* lines[Kernel];
  int64_t steps[Kernel];
  const int64_t first_line = args.inputs[0].first_tap / Kernel;
  unrolled<Kernel>([&](auto i) WRENLITE_INLINE_LAMBDA {
    const int64_t input = i.value - first_line;
    const bool is_inside = input >= 0 && input < args.input_count;
    lines[i.value] = is_inside ? args.inputs[input].pixels + c : kZeros;
    steps[i.value] = is_inside ? args.x_pitch : 0;
  });
  Vec weights[Kernel * Kernel];
  unrolled<Kernel * Kernel>([&](auto t) WRENLITE_INLINE_LAMBDA {
    weights[t.value] = hn::Load(kTag, args.weights + c * args.taps + t.value * kLanes);
  });
  const Vec bias = args.epilogue.bias ? lanes.load(args.epilogue.bias + c) : zero();
  const Vec low = splat(activation.low);
  const Vec high = splat(activation.high);
  Vec sums[kUnderWay];
  unrolled<kUnderWay>([&](auto s) WRENLITE_INLINE_LAMBDA { sums[s.value] = bias; });

  // Each step takes Stride columns, and completes sums[0]. The first steps complete nothing.
  const auto width = static_cast<uint64_t>(args.width.input);
  auto column = static_cast<uint64_t>(Kernel - kUnderWay * Stride - args.width.pad_begin);
  const auto step = [&]() WRENLITE_INLINE_LAMBDA {
    unrolled<Stride>([&](auto j) WRENLITE_INLINE_LAMBDA {
      if (HWY_UNLIKELY(column++ >= width)) return;
      unrolled<Kernel>([&](auto i) WRENLITE_INLINE_LAMBDA {
        const Vec x = lanes.load(lines[i.value]);
        lines[i.value] += steps[i.value];
        unrolled<kUnderWay>([&](auto s) WRENLITE_INLINE_LAMBDA {
          constexpr int kTap = Kernel - Stride * (s.value + 1) + j.value;
          if constexpr (kTap >= 0)
            sums[s.value] = hn::MulAdd(x, weights[i.value * Kernel + kTap], sums[s.value]);
        });
      });
    });
    const Vec complete = sums[0];
    unrolled<kUnderWay - 1>([&](auto s)
                                WRENLITE_INLINE_LAMBDA { sums[s.value] = sums[s.value + 1]; });
    sums[kUnderWay - 1] = bias;
    return complete;
  };
  for (int i = 1; i < kUnderWay; ++i) step();
  const int64_t y_pitch = args.y.pitch;
  float* y = args.y.data + c;
  for (int64_t left = args.width.output; left > 0; --left, y += y_pitch)
    lanes.store(clamp(step(), low, high), y);
}

template <int Kernel, int Stride>
HWY_NOINLINE void slide_all(const DepthwiseArgs& args, const SplitActivation& activation) {
  for_each_vector(args.channels, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    slide<Kernel, Stride>(args, activation, c, lanes);
  });
}

/// Any window, a few outputs side by side.
HWY_NOINLINE void convolve_generally(const DepthwiseArgs args, const SplitActivation& activation) {
  constexpr int kPixels = 8;
  const WindowAxis& width = args.width;
  const Source addend = args.epilogue.addend;
  for (int64_t first = 0; first < width.output; first += kPixels) {
    for_each_vector(args.channels, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      Vec sums[kPixels];
      const Vec bias = args.epilogue.bias ? lanes.load(args.epilogue.bias + c) : zero();
      unrolled<kPixels>([&](auto p) WRENLITE_INLINE_LAMBDA { sums[p.value] = bias; });
      for (int64_t i = 0; i < args.input_count; ++i) {
        for (int64_t tap = 0; tap < width.kernel; ++tap) {
          const Vec weight = hn::Load(
              kTag, args.weights + c * args.taps + (args.inputs[i].first_tap + tap) * kLanes);
          const int64_t start = first * width.stride + tap * width.dilation - width.pad_begin;
          unrolled<kPixels>([&](auto p) WRENLITE_INLINE_LAMBDA {
            const int64_t column = start + p.value * width.stride;
            if (static_cast<uint64_t>(column) >= static_cast<uint64_t>(width.input)) return;
            sums[p.value] =
                hn::MulAdd(lanes.load(args.inputs[i].pixels + column * args.x_pitch + c), weight,
                           sums[p.value]);
          });
        }
      }
      unrolled<kPixels>([&](auto p) WRENLITE_INLINE_LAMBDA {
        const int64_t pixel = first + p.value;
        if (pixel >= width.output) return;
        Vec sum = sums[p.value];
        if (addend.data != nullptr) sum += lanes.load(addend.data + pixel * addend.pitch + c);
        lanes.store(clamp(sum, splat(activation.low), splat(activation.high)),
                    args.y.data + pixel * args.y.pitch + c);
      });
    });
  }
}

void convolve(const DepthwiseArgs& args, const SplitActivation& activation) {
  const WindowAxis& width = args.width;
  if (args.is_square && width.dilation == 1 && width.pad_begin >= 0 && args.input_count > 0 &&
      args.epilogue.addend.data == nullptr) {
    if (width.kernel == 3 && width.stride == 1) return slide_all<3, 1>(args, activation);
    if (width.kernel == 3 && width.stride == 2) return slide_all<3, 2>(args, activation);
    if (width.kernel == 5 && width.stride == 1) return slide_all<5, 1>(args, activation);
    if (width.kernel == 5 && width.stride == 2) return slide_all<5, 2>(args, activation);
    if (width.kernel == 7 && width.stride == 1) return slide_all<7, 1>(args, activation);
  }
  convolve_generally(args, activation);
}

}  // namespace

void depthwise(const DepthwiseArgs& args) {
  const SplitActivation activation(args.epilogue.activation);
  convolve(args, activation);
  activation.finish(args.y, args.width.output, args.channels);
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

template <class Combine, class Finish>
HWY_INLINE void pool_line(const LineArgs args, Vec identity, const Combine& combine,
                          const Finish& finish) {
  const WindowAxis& width = args.width;
  const int64_t step = width.dilation * args.x_pitch;
  for (int64_t position = 0; position < width.output; ++position) {
    int64_t first = position * width.stride - width.pad_begin;
    int64_t taps = width.kernel;
    for (; taps > 0 && first < 0; first += width.dilation) --taps;
    while (taps > 0 && first + (taps - 1) * width.dilation >= width.input) --taps;

    const auto pool_vectors = [&]<int Count>(int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      Vec totals[Count];
      WRENLITE_UNROLL for (Vec& total : totals) total = identity;
      for (int64_t i = 0; i < args.input_count; ++i) {
        for (int64_t tap = 0; tap < taps; ++tap) {
          const float* x = args.inputs[i].pixels + first * args.x_pitch + tap * step + c;
          WRENLITE_UNROLL for (int v = 0; v < Count; ++v) totals[v] =
              combine(totals[v], lanes.load(x + v * kLanes));
        }
      }
      WRENLITE_UNROLL for (int v = 0; v < Count; ++v) {
        lanes.store(finish(totals[v], position),
                    args.y.data + position * args.y.pitch + c + v * kLanes);
      }
    };
    int64_t done = 0;
    for (; done + 4 * kLanes <= args.channels; done += 4 * kLanes)
      pool_vectors.template operator()<4>(done, Whole());
    for_each_vector(args.channels - done, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      pool_vectors.template operator()<1>(done + c, lanes);
    });
  }
}

}  // namespace

void max_pool(const LineArgs& args) {
  pool_line(
      args, splat(-kInfinity), [](Vec a, Vec b) { return maximum(a, b); },
      [](Vec v, int64_t) { return v; });
}

void average_pool(const LineArgs& args, float lines, const float* widths) {
  pool_line(
      args, zero(), [](Vec a, Vec b) { return a + b; },
      [=](Vec sum, int64_t position) { return sum / splat(lines * widths[position]); });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

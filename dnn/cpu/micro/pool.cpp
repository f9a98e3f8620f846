#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

struct MaxPooling {
  static constexpr Reduction kReduction = Reduction::max;
  static constexpr float kIdentity = -kInfinity;
  static HWY_INLINE Vec combine(Vec a, Vec b) { return maximum(a, b); }
  HWY_INLINE Vec finish(Vec v, int64_t) const { return v; }
  template <class Lanes>
  HWY_INLINE Vec finish_each(Vec v, int64_t, Lanes) const {
    return v;
  }
};

struct AveragePooling {
  static constexpr Reduction kReduction = Reduction::sum;
  static constexpr float kIdentity = 0;
  static HWY_INLINE Vec combine(Vec a, Vec b) { return a + b; }
  HWY_INLINE Vec finish(Vec sum, int64_t index) const { return sum / splat(lines * widths[index]); }
  template <class Lanes>
  HWY_INLINE Vec finish_each(Vec sum, int64_t index, Lanes lanes) const {
    return sum / (splat(lines) * lanes.keep(lanes.load(widths + index), splat(1)));
  }

  float lines;
  const float* widths;
};

/// Vectors run across the channels.
template <class Pooling>
HWY_NOINLINE void pool_pixels(const LineArgs args, const Pooling pooling, int64_t first_output) {
  const WindowAxis& width = args.width;
  const int64_t step = width.dilation * args.x_pitch;
  // Four vectors side by side: of one pixel while its channels last, and then of four pixels.
  constexpr int kTogether = 4;
  const int64_t wide = args.channels - args.channels % (kTogether * kLanes);
  const int64_t reach = (width.kernel - 1) * width.dilation + 1;
  int64_t narrow_done = 0;
  for (int64_t position = 0; position < width.output; ++position) {
    if (wide == 0 && position < narrow_done) continue;
    int64_t first = position * width.stride - width.pad_begin;
    const bool starts_run = first >= 0 && position + kTogether <= width.output &&
                            first + (kTogether - 1) * width.stride + reach <= width.input;
    int64_t taps = width.kernel;
    for (; taps > 0 && first < 0; first += width.dilation) --taps;
    while (taps > 0 && first + (taps - 1) * width.dilation >= width.input) --taps;

    const auto pool_vectors = [&]<int Count>(int64_t c, auto lanes,
                                             bool are_pixels) WRENLITE_INLINE_LAMBDA {
      const int64_t x_step = are_pixels ? width.stride * args.x_pitch : kLanes;
      Vec totals[Count];
      WRENLITE_UNROLL for (Vec& total : totals) total = splat(Pooling::kIdentity);
      for (int64_t i = 0; i < args.input_count; ++i) {
        for (int64_t tap = 0; tap < taps; ++tap) {
          const float* x = args.inputs[i].pixels + first * args.x_pitch + tap * step + c;
          WRENLITE_UNROLL for (int v = 0; v < Count; ++v) totals[v] =
              Pooling::combine(totals[v], lanes.load(x + v * x_step));
        }
      }
      WRENLITE_UNROLL for (int v = 0; v < Count; ++v) {
        const int64_t pixel = position + (are_pixels ? v : 0);
        lanes.store(pooling.finish(totals[v], first_output + pixel),
                    args.y.data + pixel * args.y.pitch + c + (are_pixels ? 0 : v * kLanes));
      }
    };
    for (int64_t c = 0; c < wide; c += kTogether * kLanes)
      pool_vectors.template operator()<kTogether>(c, Whole(), false);
    if (position < narrow_done) continue;
    for_each_vector(args.channels - wide, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      starts_run ? pool_vectors.template operator()<kTogether>(wide + c, lanes, true)
                 : pool_vectors.template operator()<1>(wide + c, lanes, true);
    });
    narrow_done = position + (starts_run ? kTogether : 1);
  }
}

/// Combines `count` floats of all input lines, from `offset` on.
template <class Pooling>
HWY_INLINE void combine_lines(const LineArgs& args, int64_t offset, int64_t count, float* to) {
  for_each_vector(count, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
    Vec total = lanes.load(args.inputs[0].pixels + offset + i);
    for (int64_t line = 1; line < args.input_count; ++line)
      total = Pooling::combine(total, lanes.load(args.inputs[line].pixels + offset + i));
    lanes.store(total, to + i);
  });
}

/// Calls visit(outputs, first input, inputs) for pieces of the line whose inputs, padding included,
/// are at most `most_inputs` pixels.
template <class Visit>
HWY_INLINE void for_each_piece(const WindowAxis& width, int64_t most_inputs, const Visit& visit) {
  const int64_t reach = (width.kernel - 1) * width.dilation + 1;
  const bool is_one = (width.output - 1) * width.stride + reach <= most_inputs;
  const int64_t most_outputs = is_one ? width.output : (most_inputs - reach) / width.stride + 1;
  for (int64_t first = 0; first < width.output; first += most_outputs) {
    const int64_t outputs = least(most_outputs, width.output - first);
    visit(IndexRange{first, first + outputs}, first * width.stride - width.pad_begin,
          (outputs - 1) * width.stride + reach);
  }
}

/// Windows that overlap share the work on their columns.
template <class Pooling>
HWY_NOINLINE void pool_separably(const LineArgs& args, const Pooling pooling) {
  constexpr int64_t kChannels = 4 * kLanes;
  HWY_ALIGN float columns[kSeparableReach * kChannels];
  const LineArgs::Input line{columns, 0};
  LineArgs piece{.inputs = &line, .input_count = 1, .x_pitch = kChannels, .width = args.width};
  for_each_piece(args.width, kSeparableReach,
                 [&](IndexRange outputs, int64_t start, int64_t count) {
                   const int64_t begin = greatest(start, 0);
                   piece.width.input = least(start + count, args.width.input) - begin;
                   piece.width.output = outputs.end - outputs.begin;
                   piece.width.pad_begin = begin - start;
                   for (int64_t c = 0; c < args.channels; c += kChannels) {
                     piece.channels = least(kChannels, args.channels - c);
                     piece.y = {args.y.data + outputs.begin * args.y.pitch + c, args.y.pitch};
                     for (int64_t i = 0; i < piece.width.input; ++i) {
                       combine_lines<Pooling>(args, (begin + i) * args.x_pitch + c, piece.channels,
                                              columns + i * kChannels);
                     }
                     pool_pixels(piece, pooling, outputs.begin);
                   }
                 });
}

/// Keeps every `stride`-th pixel.
HWY_INLINE void decimate(float* pixels, int64_t count, int64_t stride, int64_t channels) {
  if (stride == 2 && channels == 1) {
    for (int64_t i = 0; i < count; i += kLanes) {
      const Vec high = hn::Load(kTag, pixels + 2 * i + kLanes);
      hn::Store(hn::ConcatEven(kTag, high, hn::Load(kTag, pixels + 2 * i)), kTag, pixels + i);
    }
    return;
  }
  for (int64_t to = 0, from = 0; to < count * channels; from += (stride - 1) * channels) {
    for (const int64_t end = to + channels; to < end;) pixels[to++] = pixels[from++];
  }
}

/// Vectors run along the line, whose pixels have no gaps.
template <class Pooling>
HWY_NOINLINE void pool_along_line(const LineArgs& args, const Pooling pooling) {
  HWY_ALIGN float buffer[kAlongLineFloats + 3 * kLanes];
  const WindowAxis width = args.width;
  const int64_t channels = args.channels;
  const auto pad = [&](int64_t from, int64_t end) WRENLITE_INLINE_LAMBDA {
    for (; from < end; from += kLanes) hn::StoreU(splat(Pooling::kIdentity), kTag, buffer + from);
  };
  const bool has_long_windows = channels == 1 && width.dilation == 1 && width.stride >= 8;
  for_each_piece(
      width, kAlongLineFloats / channels, [&](IndexRange piece, int64_t start, int64_t count) {
        const int64_t outputs = piece.end - piece.begin;
        const int64_t begin = least(greatest(-start, 0), count);
        const int64_t end =
            args.input_count == 0 ? begin : greatest(least(width.input - start, count), begin);
        pad(0, begin * channels);
        combine_lines<Pooling>(args, (start + begin) * channels, (end - begin) * channels,
                               buffer + begin * channels);
        pad(end * channels, count * channels + 2 * kLanes);

        float totals[kAlongLineFloats / 8];
        if (has_long_windows) {
          reduce_rows(Pooling::kReduction, {buffer, width.stride}, totals, outputs, width.kernel);
        } else {
          for (int64_t i = 0; i < ((outputs - 1) * width.stride + 1) * channels; i += kLanes) {
            Vec total = hn::Load(kTag, buffer + i);
            for (int64_t tap = 1; tap < width.kernel; ++tap) {
              total = Pooling::combine(
                  total, hn::LoadU(kTag, buffer + i + tap * width.dilation * channels));
            }
            hn::Store(total, kTag, buffer + i);
          }
          if (width.stride > 1) decimate(buffer, outputs, width.stride, channels);
        }
        const float* results = has_long_windows ? totals : buffer;
        for_each_vector(outputs * channels, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
          const int64_t index = piece.begin * channels + i;
          lanes.store(pooling.finish_each(lanes.load(results + i), index, lanes),
                      args.y.data + index);
        });
      });
}

template <class Pooling>
HWY_INLINE void pool_line(const LineArgs& args, PoolMethod method, const Pooling& pooling) {
  if (method == PoolMethod::along_line) return pool_along_line(args, pooling);
  if (method == PoolMethod::separable && args.input_count > 1) return pool_separably(args, pooling);
  pool_pixels(args, pooling, 0);
}

}  // namespace

void max_pool(const LineArgs& args, PoolMethod method) { pool_line(args, method, MaxPooling()); }

void average_pool(const LineArgs& args, PoolMethod method, float lines, const float* widths) {
  pool_line(args, method, AveragePooling{lines, widths});
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA

// The maximum of bytes over a window: first down the lines under it, and then along the result.

#include <cstring>

#include "dnn/cpu/kernels.h"
#include "dnn/cpu/quantized_loops.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

// A piece of a line stays in the first-level cache, on the stack.
constexpr int64_t kPieceBytes = 1 << 14;

/// Some outputs and channels of one line.
void pool_piece(const QuantizedLoops& loops, const PoolProblem& p, const uint8_t* x, int64_t line,
                IndexRange outputs, int64_t channels, ByteTarget y) {
  const Window& w = p.window;
  const bool is_signed = p.dtype == DType::i8;
  const int lowest = is_signed ? 128 : 0;
  const IndexRange span{w.width.source(outputs.begin, 0),
                        w.width.source(outputs.end - 1, w.width.kernel - 1) + 1};
  const IndexRange inside{std::max<int64_t>(span.begin, 0), std::min(span.end, w.width.input)};
  alignas(kBufferAlignment) std::array<uint8_t, kPieceBytes> columns;
  std::memset(columns.data(), lowest, span.size() * channels);

  const int64_t plane = line / w.height.output;
  const IndexRange depth_taps = w.depth.taps_inside(plane % w.depth.output);
  const IndexRange height_taps = w.height.taps_inside(line % w.height.output);
  for (int64_t kz = depth_taps.begin; kz < depth_taps.end && inside.size() > 0; ++kz) {
    const int64_t z =
        plane / w.depth.output * w.depth.input + w.depth.source(plane % w.depth.output, kz);
    for (int64_t ky = height_taps.begin; ky < height_taps.end; ++ky) {
      const int64_t source = z * w.height.input + w.height.source(line % w.height.output, ky);
      loops.raise_to(is_signed,
                     advanced(ByteSource{x, p.x_pitch}, source * w.width.input + inside.begin),
                     advanced(ByteTarget{columns.data(), channels}, inside.begin - span.begin),
                     inside.size(), channels);
    }
  }
  for (int64_t i = 0; i < outputs.size(); ++i) std::memset(advanced(y, i).data, lowest, channels);
  for (int64_t kx = 0; kx < w.width.kernel; ++kx) {
    loops.raise_to(is_signed,
                   {columns.data() + kx * w.width.dilation * channels, w.width.stride * channels},
                   y, outputs.size(), channels);
  }
}

}  // namespace

Kernel TunedKernels::byte_pool(const PoolProblem& p) const {
  const WindowAxis& width = p.window.width;
  const int64_t reach = (width.kernel - 1) * width.dilation + 1;
  if (reach > kPieceBytes) return ReferenceKernels::pool(p);
  const int64_t channel_step = std::min(p.channels, kPieceBytes / reach);
  const int64_t output_step = (kPieceBytes / channel_step - reach) / width.stride + 1;

  const auto run = [=, &loops = *micro_.quantized](const Frame& frame) {
    const int64_t outputs = p.window.width.output;
    const auto pool_lines = [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        for (int64_t c = 0; c < p.channels; c += channel_step) {
          for (int64_t first = 0; first < outputs; first += output_step) {
            pool_piece(
                loops, p, frame.in<uint8_t>(0) + c, line,
                {first, std::min(first + output_step, outputs)},
                std::min(channel_step, p.channels - c),
                advanced(ByteTarget{frame.out<uint8_t>(0), p.y_pitch}, line * outputs + first, c));
          }
        }
      }
    };
    frame.pool->parallel_ranges(p.batch * p.window.depth.output * p.window.height.output,
                                grain_for(p.window.width.input * p.channels / 4), pool_lines);
  };
  return {run, "vector"};
}

}  // namespace wrenlite::dnn::cpu

#include <vector>

#include "dnn/core/kernel_users.h"
#include "dnn/core/quantized.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/lines.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

// Taller windows are rare enough to leave to the reference.
constexpr int64_t kMaxInputLines = 256;
// So are lines that would take too long to interrupt.
constexpr double kMaxWorkPerLine = 1 << 28;

PoolMethod choose_pool_method(const MicroKernels& micro, const PoolProblem& p) {
  const WindowAxis& width = p.window.width;
  const int64_t reach = (width.kernel - 1) * width.dilation + 1;
  if (p.x_pitch == p.channels && p.y_pitch == p.channels &&
      reach * p.channels <= kAlongLineFloats &&
      (p.channels == 1 || p.channels * width.stride < micro.lanes))
    return PoolMethod::along_line;
  // In loads and stores for one output.
  const int64_t lines = p.window.depth.kernel * p.window.height.kernel;
  const int64_t two_passes = (lines + 2) * width.stride + width.kernel;
  return reach <= kSeparableReach / 2 && two_passes < lines * width.kernel
             ? PoolMethod::separable
             : PoolMethod::across_channels;
}

}  // namespace

Kernel TunedKernels::pool(const PoolProblem& p) const {
  require_pool_user();
  const Window& w = p.window;
  const double work_per_line = double(w.taps()) * double(w.width.output * p.channels);
  if constexpr (is_selected("feature", "integers")) {
    if (is_byte(p.dtype) && work_per_line <= kMaxWorkPerLine) return byte_pool(p);
  }
  if (p.dtype != DType::f32 || w.depth.kernel * w.height.kernel > kMaxInputLines ||
      work_per_line > kMaxWorkPerLine)
    return ReferenceKernels::pool(p);
  const PoolMethod method = choose_pool_method(micro_, p);
  const int64_t widths_per_pixel = method == PoolMethod::along_line ? p.channels : 1;
  std::vector<float> widths;
  for (int64_t x = 0; p.mode != PoolMode::max && x < w.width.output; ++x) {
    widths.insert(widths.end(), widths_per_pixel, static_cast<float>(p.divisor(w.width, x)));
  }

  const auto run = [=, &micro = micro_](const Frame& frame) {
    const Window& w = p.window;
    const LinePieces pieces(w.width, p.batch * w.depth.output * w.height.output, p.channels,
                            frame.pool->threads());
    const int64_t grain = pieces.grain(p.channels * w.width.stride);
    frame.pool->parallel_ranges(pieces.count(), grain, [&](int64_t begin, int64_t end) {
      std::array<LineArgs::Input, kMaxInputLines> inputs;
      LineArgs args{.inputs = inputs.data(), .x_pitch = p.x_pitch, .channels = p.channels};
      for (int64_t index = begin; index < end; ++index) {
        if (work_per_line > kWorkPerCheckpoint) checkpoint();
        const LinePieces::Piece piece = pieces[index];
        const int64_t line = piece.line;
        const auto locate = [&](int64_t number) {
          return frame.in<float>(0) + (number * w.width.input + piece.first_input) * p.x_pitch;
        };
        args.width = piece.width;
        args.input_count = find_input_lines(w, line, locate, inputs.data());
        args.y = advanced(Target{frame.out<float>(0), p.y_pitch},
                          line * w.width.output + piece.first_output);
        if (p.mode == PoolMode::max) {
          micro.max_pool(args, method);
          continue;
        }
        const int64_t divisor = p.divisor(w.depth, line / w.height.output % w.depth.output) *
                                p.divisor(w.height, line % w.height.output);
        micro.average_pool(args, method, static_cast<float>(divisor),
                           &widths[piece.first_output * widths_per_pixel]);
      }
    });
  };
  return {run, "vector"};
}

}  // namespace wrenlite::dnn::cpu

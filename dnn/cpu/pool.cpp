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
  std::vector<float> widths(p.mode == PoolMode::max ? 0 : w.width.output);
  for (int64_t x = 0; x < std::ssize(widths); ++x)
    widths[x] = static_cast<float>(p.divisor(w.width, x));

  const auto run = [p, widths, work_per_line, &micro = micro_](const Frame& frame) {
    const Window& w = p.window;
    const auto locate = [&](int64_t line) {
      return frame.in<float>(0) + line * w.width.input * p.x_pitch;
    };
    const int64_t lines = p.batch * w.depth.output * w.height.output;
    frame.pool->parallel_ranges(
        lines, grain_for(w.width.input * p.channels), [&](int64_t begin, int64_t end) {
          std::array<LineArgs::Input, kMaxInputLines> inputs;
          LineArgs args{.inputs = inputs.data(),
                        .x_pitch = p.x_pitch,
                        .width = w.width,
                        .channels = p.channels};
          for (int64_t line = begin; line < end; ++line) {
            if (work_per_line > kWorkPerCheckpoint) checkpoint();
            args.input_count = find_input_lines(w, line, locate, inputs.data());
            args.y = advanced(Target{frame.out<float>(0), p.y_pitch}, line * w.width.output);
            if (p.mode == PoolMode::max) {
              micro.max_pool(args);
              continue;
            }
            const int64_t divisor = p.divisor(w.depth, line / w.height.output % w.depth.output) *
                                    p.divisor(w.height, line % w.height.output);
            micro.average_pool(args, static_cast<float>(divisor), widths.data());
          }
        });
  };
  return {run, "vector"};
}

}  // namespace wrenlite::dnn::cpu

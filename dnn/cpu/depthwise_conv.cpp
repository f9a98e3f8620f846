#include "dnn/cpu/conv.h"
#include "dnn/cpu/lines.h"

namespace wrenlite::dnn::cpu {

Kernel depthwise_conv(const MicroKernels& micro, const ConvJob& job, int threads) {
  const int64_t taps = job.window.taps();
  const int64_t padded_channels = round_up(job.groups, micro.lanes);
  const auto pack = [=, lanes = micro.lanes](const float* weights, float* packed) {
    for (int64_t c = 0; c < padded_channels; ++c) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        packed[(c / lanes * taps + tap) * lanes + c % lanes] =
            c < job.groups ? weights[c * job.group_stride + job.taps[tap]] : 0;
      }
    }
  };
  ScratchPlan scratch;
  const PackedWeights weights =
      job.pack_weights(micro, "depthwise", padded_channels * taps, pack, scratch);
  const auto inputs =
      scratch.add<LineArgs::Input>(job.window.depth.kernel * job.window.height.kernel, threads);
  const int64_t lines = job.line_count();
  const int64_t team =
      std::clamp<int64_t>(lines / grain_for(job.window.width.output * padded_channels), 1, threads);

  const auto run = [=, &micro](const Frame& frame) {
    const float* packed = weights.get(frame, frame.in<float>(1));
    const auto locate = [&](int64_t line) {
      return frame.in<float>(0) + line * job.window.width.input * job.x_pitch;
    };
    for_each_task(frame, team > 1, team, [&](int64_t task, int thread) {
      DepthwiseArgs args{
          {.inputs = inputs.in(frame, thread),
           .x_pitch = job.x_pitch,
           .width = job.window.width,
           .channels = job.groups},
          packed,
          taps,
          job.window.depth.kernel == 1 && job.window.height.kernel == job.window.width.kernel};
      const IndexRange mine = part_of(lines, team, task);
      for (int64_t line = mine.begin; line < mine.end; ++line) {
        args.input_count = find_input_lines(job.window, line, locate, inputs.in(frame, thread));
        args.y = job.line_target(frame, line);
        args.epilogue = job.line_epilogue(frame, line);
        micro.depthwise(args);
      }
    });
  };
  return {run, "depthwise", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cpu

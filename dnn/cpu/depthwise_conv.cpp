#include <cmath>

#include "dnn/cpu/conv.h"
#include "dnn/cpu/lines.h"

namespace wrenlite::dnn::cpu {

namespace {

double work_per_line(const ConvJob& job) {
  return double(job.window.taps()) * double(job.window.width.output * job.out_channels);
}

}  // namespace

double depthwise_cost(const MicroKernels& micro, const ConvJob& job) {
  // A line cannot be interrupted.
  constexpr double kMaxWorkPerLine = 0x1p30;
  const int64_t group = job.group_inputs();
  if (job.in_channels != job.out_channels || work_per_line(job) > kMaxWorkPerLine ||
      (group > 1 && (job.groups == 1 || group >= micro.lanes || micro.lanes % group != 0)))
    return HUGE_VAL;
  constexpr double kStoreCost = 3;
  return double(job.batch * job.window.output_pixels() * ceil_div(job.in_channels, micro.lanes)) *
         (double(job.window.taps() * group) + kStoreCost);
}

Kernel depthwise_conv(const MicroKernels& micro, const ConvJob& job, int threads) {
  const int64_t taps = job.window.taps();
  const int64_t group = job.group_inputs();
  const int64_t padded_channels = round_up(job.in_channels, micro.lanes);
  const auto pack = [=, job = job.without_weights(), lanes = micro.lanes](const float* weights,
                                                                          float* packed) {
    std::fill_n(packed, padded_channels * taps * group, 0.0F);
    for (int64_t c = 0; c < job.in_channels; ++c) {
      for (int64_t d = 0; d < group; ++d) {
        const float* filter = weights + c / group * job.group_stride +
                              c % group * job.input_stride + (c + d) % group * job.output_stride;
        float* first = packed + (c / lanes * taps * group + d) * lanes + c % lanes;
        for (int64_t tap = 0; tap < taps; ++tap) first[tap * group * lanes] = filter[job.taps[tap]];
      }
    }
  };
  ScratchPlan scratch;
  const PackedWeights weights = job.pack_weights(micro, "depthwise", padded_channels * taps * group,
                                                 pack, scratch, PackingKind::permutes);
  const auto inputs =
      scratch.add<LineArgs::Input>(job.window.depth.kernel * job.window.height.kernel, threads);
  const LinePieces pieces(job.window.width, job.line_count(), padded_channels, threads);
  const int64_t team =
      std::clamp<int64_t>(pieces.count() / pieces.grain(padded_channels), 1, threads);

  const bool has_long_lines = work_per_line(job) > kWorkPerCheckpoint;
  const auto run = [=, &micro](const Frame& frame) {
    const float* packed = weights.get(frame, frame.in<float>(1));
    for_each_task(frame, team > 1, team, [&](int64_t task, int thread) {
      DepthwiseArgs args{
          {.inputs = inputs.in(frame, thread), .x_pitch = job.x_pitch, .channels = job.in_channels},
          packed,
          taps,
          job.window.depth.kernel == 1 && job.window.height.kernel == job.window.width.kernel,
          group};
      const IndexRange mine = part_of(pieces.count(), team, task);
      for (int64_t index = mine.begin; index < mine.end; ++index) {
        if (has_long_lines) checkpoint();
        const LinePieces::Piece piece = pieces[index];
        const auto locate = [&](int64_t line) {
          return frame.in<float>(0) +
                 (line * job.window.width.input + piece.first_input) * job.x_pitch;
        };
        args.width = piece.width;
        args.input_count =
            find_input_lines(job.window, piece.line, locate, inputs.in(frame, thread));
        args.y = advanced(job.line_target(frame, piece.line), piece.first_output);
        args.epilogue = advanced(job.line_epilogue(frame, piece.line), piece.first_output, 0);
        micro.depthwise(args);
      }
    });
  };
  return {run, "depthwise", scratch.bytes(), job.packed_inputs()};
}

}  // namespace wrenlite::dnn::cpu

#pragma once

#include <vector>

#include "dnn/cpu/algorithm_cache.h"
#include "dnn/cpu/gemm.h"
#include "dnn/cpu/packed_weights.h"

namespace wrenlite::dnn::cpu {

/// A convolution whose weights and results may be scattered through larger tensors. That makes each
/// phase of a transposed convolution an ordinary one.
struct ConvJob : ConvProblem {
  explicit ConvJob(const ConvProblem& problem);

  /// Weight (group, output, input, tap) is at the sum of these strides' multiples and taps[tap].
  int64_t group_stride;
  int64_t output_stride;
  int64_t input_stride;
  std::vector<int64_t> taps;

  /// Output pixel (image, z, y, x) is pixel number first_pixel + the sum of these steps' multiples.
  struct Steps {
    int64_t image;
    int64_t depth;
    int64_t height;
    int64_t width;
    bool operator==(const Steps&) const = default;
  };
  Steps steps;
  int64_t first_pixel = 0;

  bool has_dense_output() const { return steps == dense_steps(); }
  Steps dense_steps() const;
  int64_t line_count() const { return batch * window.depth.output * window.height.output; }

  /// The results and the epilogue from the start of an output line, counted over the whole batch.
  Target line_target(const Frame& frame, int64_t line) const;
  Epilogue line_epilogue(const Frame& frame, int64_t line) const;

  PackedWeights pack_weights(const MicroKernels& micro, std::string_view algorithm, int64_t count,
                             PackedWeights::Pack pack, ScratchPlan& scratch,
                             PackingKind kind = PackingKind::converts) const;
  uint64_t packed_inputs() const { return constant_weights ? 1 << 1 : 0; }
  /// What a packer may keep.
  ConvJob without_weights() const;

 private:
  int64_t line_pixel(int64_t line) const;
};

Kernel best_conv(const MicroKernels& micro, const ConvJob& job, AlgorithmPolicy policy,
                 int threads);

/// Any convolution, as a product that sums over the taps.
Kernel gemm_conv(const MicroKernels& micro, const ConvJob& job, int threads);
/// Its weights: for each group, `panels` whose rows are the taps, each with all input channels.
PackedWeights gemm_weights(const MicroKernels& micro, const ConvJob& job, const Panels& panels,
                           ScratchPlan& scratch);

/// Also for groups of a few channels, of which several fit in a vector.
bool suits_depthwise(const MicroKernels& micro, const ConvJob& job);
Kernel depthwise_conv(const MicroKernels& micro, const ConvJob& job, int threads);

bool suits_winograd(const ConvJob& job);
/// `tile` is the side of an output tile: 2 or 4.
Kernel winograd_conv(const MicroKernels& micro, const ConvJob& job, int64_t tile, int threads);

}  // namespace wrenlite::dnn::cpu

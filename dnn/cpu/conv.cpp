// Describes convolutions as jobs, of which a transposed one takes several.

#include "dnn/cpu/conv.h"

#include <numeric>

#include "dnn/core/budget.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/openblas.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Along one axis of a transposed convolution, the outputs phase, phase + stride, ... all use the
/// same taps, and so are a convolution with a stride of 1.
struct Phase {
  WindowAxis axis;
  std::vector<int64_t> taps;
};

Phase find_phase(const WindowAxis& whole, int64_t phase) {
  Phase result{{.input = whole.input,
                .output = ceil_div(whole.output - phase, whole.stride),
                .dilation = whole.dilation / std::gcd(whole.dilation, whole.stride)}};
  for (int64_t tap = whole.kernel - 1; tap >= 0; --tap) {
    const int64_t distance = whole.source(0, tap) - phase;
    if (distance % whole.stride != 0) continue;
    if (result.taps.empty()) result.axis.pad_begin = distance / whole.stride;
    result.taps.push_back(tap);
  }
  result.axis.kernel = std::ssize(result.taps);
  return result;
}

ConvJob phase_job(const ConvProblem& p, int64_t z, int64_t y, int64_t x) {
  const Window& w = p.window;
  const Phase depth = find_phase(w.depth, z);
  const Phase height = find_phase(w.height, y);
  const Phase width = find_phase(w.width, x);

  ConvJob job(p);
  job.first_pixel = z * job.steps.depth + y * job.steps.height + x;
  job.steps.depth *= w.depth.stride;
  job.steps.height *= w.height.stride;
  job.steps.width = w.width.stride;
  job.window = {depth.axis, height.axis, width.axis};
  job.output_stride = w.taps();
  job.input_stride = p.group_outputs() * w.taps();
  job.taps.clear();
  for (const int64_t kz : depth.taps) {
    for (const int64_t ky : height.taps) {
      for (const int64_t kx : width.taps)
        job.taps.push_back((kz * w.height.kernel + ky) * w.width.kernel + kx);
    }
  }
  return job;
}

bool sums_nothing(const ConvProblem& p) {
  return p.in_channels == 0 || p.window.input_pixels() == 0;
}

}  // namespace

ConvJob::ConvJob(const ConvProblem& problem)
    : ConvProblem(problem),
      group_stride(group_outputs() * group_inputs() * window.taps()),
      output_stride(group_inputs() * window.taps()),
      input_stride(window.taps()),
      taps(window.taps()),
      steps(dense_steps()) {
  std::iota(taps.begin(), taps.end(), 0);
}

ConvJob::Steps ConvJob::dense_steps() const {
  return {window.output_pixels(), window.height.output * window.width.output, window.width.output,
          1};
}

int64_t ConvJob::line_pixel(int64_t line) const {
  if (line == 0) return first_pixel;
  const int64_t plane = line / window.height.output;
  return first_pixel + plane / window.depth.output * steps.image +
         plane % window.depth.output * steps.depth + line % window.height.output * steps.height;
}

Target ConvJob::line_target(const Frame& frame, int64_t line) const {
  return {frame.out<float>(0) + line_pixel(line) * y_pitch, y_pitch * steps.width};
}

Epilogue ConvJob::line_epilogue(const Frame& frame, int64_t line) const {
  const float* residual = frame.in<float>(3);
  if (residual != nullptr) residual += line_pixel(line) * residual_pitch;
  return {frame.in<float>(2), {residual, residual_pitch * steps.width}, activation};
}

PackedWeights ConvJob::pack_weights(const MicroKernels& micro, std::string_view algorithm,
                                    int64_t count, PackedWeights::Pack pack, ScratchPlan& scratch,
                                    PackingKind kind) const {
  std::string key =
      fmt::format("{} {} {}", micro.name, algorithm,
                  Dims{groups, in_channels, out_channels, output_stride, input_stride});
  for (const int64_t tap : taps) key += ' ' + std::to_string(tap);
  // A phase of a transposed convolution has only some of the taps.
  const bool is_whole = constant_weights &&
                        constant_weights.size() == out_channels * group_inputs() * std::ssize(taps);
  return {constant_weights, key,     count,
          std::move(pack),  scratch, is_whole ? kind : PackingKind::converts};
}

ConvJob ConvJob::without_weights() const {
  ConvJob job = *this;
  job.constant_weights = {};
  return job;
}

Kernel TunedKernels::conv(const ConvProblem& problem, int threads) const {
  if (sums_nothing(problem)) return ReferenceKernels::conv(problem, threads);
  if (Kernel other = openblas_if_chosen(micro_, problem, policy_, threads); other.run) return other;
  return best_conv(micro_, ConvJob(problem), policy_, threads);
}

Kernel TunedKernels::conv_transpose(const ConvProblem& problem, int threads) const {
  require_conv_transpose_user();
  if (sums_nothing(problem)) return ReferenceKernels::conv_transpose(problem, threads);
  const auto phases_of = [](const WindowAxis& axis) { return std::min(axis.stride, axis.output); };
  const Window& w = problem.window;
  std::vector<Kernel> phases;
  int64_t scratch_bytes = 0;
  // The results of one phase are scattered, and few channels would leave most of a vector idle.
  const bool activates_last =
      problem.out_channels < micro_.lanes && !problem.activation.is_identity();
  for (int64_t z = 0; z < phases_of(w.depth); ++z) {
    for (int64_t y = 0; y < phases_of(w.height); ++y) {
      for (int64_t x = 0; x < phases_of(w.width); ++x) {
        checkpoint();
        ConvJob job = phase_job(problem, z, y, x);
        if (activates_last) job.activation = {};
        // A stride that leaves outputs with no tap at all is too rare to tune.
        if (job.taps.empty()) return ReferenceKernels::conv_transpose(problem, threads);
        phases.push_back(best_conv(micro_, job, policy_, threads));
        scratch_bytes = std::max(scratch_bytes, phases.back().scratch_bytes);
      }
    }
  }
  const Layout y{{DType::f32, {problem.batch * w.output_pixels(), problem.out_channels}},
                 {problem.y_pitch, 1}};
  const Kernel activate = activates_last ? unary({problem.activation, y, y}) : Kernel();
  const uint64_t packed_inputs = phases.front().packed_inputs;
  const auto run = [phases = std::move(phases), activate](const Frame& frame) {
    for (const Kernel& phase : phases) phase.run(frame);
    if (activate.run) activate.run({frame.outputs, frame.outputs, nullptr, frame.pool});
  };
  return {run, "phases", scratch_bytes, packed_inputs};
}

}  // namespace wrenlite::dnn::cpu

// Chooses between OpenBLAS and our own kernels.

#include <chrono>
#include <cstdlib>
#include <cstring>

#include "dnn/cpu/kernels.h"
#include "dnn/cpu/openblas.h"

namespace wrenlite::dnn::cpu {
namespace {

#if defined(__x86_64__) || defined(__aarch64__)
constexpr bool kHasTunedTile = true;
#else
constexpr bool kHasTunedTile = false;
#endif

// As has_openblas(), but it lets the compiler drop the rest of this file.
#if WRENLITE_WITH_OPENBLAS
constexpr bool kIsLinked = true;
#else
constexpr bool kIsLinked = false;
#endif

/// What WRENLITE_GEMM asks for, if anything.
std::optional<bool> wants_openblas() {
  const char* variable = std::getenv("WRENLITE_GEMM");
  const std::string_view wanted = variable != nullptr ? variable : "";
  if (wanted.empty()) return std::nullopt;
  require(wanted == "wrenlite" || (wanted == "openblas" && kIsLinked),
          "WRENLITE_GEMM is '{}', but this build has only: wrenlite{}", wanted,
          kIsLinked ? ", openblas" : "");
  return wanted == "openblas";
}

Tensor zeros(const Shape& shape) {
  Tensor tensor({DType::f32, shape});
  std::memset(tensor.data(), 0, tensor.type().bytes());
  return tensor;
}

/// Both kernels for a problem like the real one, with operands of its own, so that no weights are
/// packed for a loser.
struct Contest {
  Tensor x;
  Tensor weights;
  Tensor y;
  Kernel ours;
  Kernel theirs;

  bool openblas_wins(int threads) const {
    constexpr int kRounds = 5;
    const Buffer scratch(std::max(ours.scratch_bytes, theirs.scratch_bytes));
    const std::array<const void*, 4> inputs = {x.data(), weights.data()};
    void* const output = y.data();
    ThreadPool pool(threads);
    using Clock = std::chrono::steady_clock;
    std::array best = {Clock::duration::max(), Clock::duration::max()};
    for (int turn = 0; turn < 2 * kRounds; ++turn) {
      const auto start = Clock::now();
      (turn % 2 == 0 ? ours : theirs).run({inputs.data(), &output, scratch.data(), &pool});
      best[turn % 2] = std::min(best[turn % 2], Clock::now() - start);
    }
    return best[1] < best[0];
  }
};

std::string describe_problem(const MatMulProblem& p) {
  return fmt::format("product of {} and {}{}", p.a.shape, p.constant_b ? "constant " : "",
                     p.b.shape);
}

std::string describe_problem(const ConvProblem& p) {
  const auto& [z, y, x] = p.window;
  return fmt::format("{} convolution from {} to {} in {} groups",
                     Dims{z.kernel, y.kernel, x.kernel},
                     Dims{p.batch, p.in_channels, z.input, y.input, x.input},
                     Dims{p.batch, p.out_channels, z.output, y.output, x.output}, p.groups);
}

Contest prepare(const MicroKernels& micro, MatMulProblem p, int threads) {
  Contest contest{zeros(p.a.shape), zeros(p.b.shape), zeros(p.y.shape)};
  p.a = Layout::dense(p.a);
  p.b = Layout::dense(p.b);
  p.residual = p.y = Layout::dense(p.y);
  if (p.constant_b) p.constant_b = contest.weights;
  contest.ours = TunedKernels(micro, AlgorithmPolicy::estimate, false).matmul(p, threads);
  contest.theirs = openblas_kernel(micro, p, threads);
  return contest;
}

Contest prepare(const MicroKernels& micro, ConvProblem p, int threads) {
  Contest contest{zeros({p.batch, p.window.input_pixels(), p.x_pitch}),
                  zeros({p.out_channels, p.group_inputs(), p.window.taps()}),
                  zeros({p.batch, p.window.output_pixels(), p.y_pitch})};
  if (p.constant_weights) p.constant_weights = contest.weights;
  contest.ours = TunedKernels(micro, AlgorithmPolicy::estimate, false).conv(p, threads);
  contest.theirs = openblas_kernel(micro, p, threads);
  return contest;
}

template <class Problem>
Kernel if_chosen(const MicroKernels& micro, const Problem& p, AlgorithmPolicy policy, int threads) {
  const std::optional<bool> wanted = wants_openblas();
  if (!kIsLinked) return {};
  if (wanted.value_or(!kHasTunedTile)) return openblas_kernel(micro, p, threads);
  if (wanted || policy == AlgorithmPolicy::estimate) return {};
  Kernel candidate = openblas_kernel(micro, p, threads);
  if (!candidate.run) return {};

  const std::string problem =
      fmt::format("{}, {}, {} threads", describe_problem(p), micro.name, threads);
  std::optional<std::string> winner = AlgorithmCache::instance().find(problem);
  if (!winner && policy == AlgorithmPolicy::recall_or_measure) {
    winner = prepare(micro, p, threads).openblas_wins(threads) ? "openblas" : "wrenlite";
    AlgorithmCache::instance().insert(problem, *winner);
  }
  return winner == "openblas" ? candidate : Kernel();
}

}  // namespace

Kernel openblas_if_chosen(const MicroKernels& micro, const MatMulProblem& problem,
                          AlgorithmPolicy policy, int threads) {
  return if_chosen(micro, problem, policy, threads);
}

Kernel openblas_if_chosen(const MicroKernels& micro, const ConvProblem& problem,
                          AlgorithmPolicy policy, int threads) {
  return if_chosen(micro, problem, policy, threads);
}

}  // namespace wrenlite::dnn::cpu

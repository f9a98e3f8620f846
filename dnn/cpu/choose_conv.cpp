// Chooses the algorithm for a convolution, by a cost model or by the clock.

#include <chrono>
#include <cmath>
#include <cstring>

#include "dnn/core/selection.h"
#include "dnn/core/tensor_storage.h"
#include "dnn/cpu/conv.h"

namespace wrenlite::dnn::cpu {
namespace {

struct ConvAlgorithm {
  /// As the algorithm cache has it.
  std::string_view name;
  double (*cost)(const MicroKernels&, const ConvJob&) = nullptr;
  Kernel (*make)(const MicroKernels&, const ConvJob&, int threads) = nullptr;
};

template <int64_t Height, int64_t Width>
constexpr ConvAlgorithm winograd(std::string_view name) {
  if constexpr (!is_selected("feature", "winograd")) return {};
  return {name,
          [](const MicroKernels& micro, const ConvJob& job) {
            return winograd_cost(micro, job, {Height, Width});
          },
          [](const MicroKernels& micro, const ConvJob& job, int threads) {
            return winograd_conv(micro, job, {Height, Width}, threads);
          }};
}

constexpr bool kHasNarrowConvs = is_selected("feature", "narrow_convolutions");

/// Those that a build leaves out are empty.
constexpr ConvAlgorithm kConvAlgorithms[] = {
    {"tile 1", gemm_cost, gemm_conv},
    {"depthwise", depthwise_cost, depthwise_conv},
    kHasNarrowConvs ? ConvAlgorithm{"narrow", narrow_cost, narrow_conv} : ConvAlgorithm(),
    kHasNarrowConvs ? ConvAlgorithm{"planar", planar_cost, planar_conv} : ConvAlgorithm(),
    winograd<4, 4>("tile 2"),
    winograd<6, 6>("tile 4"),
    winograd<1, 6>("row 6"),
    winograd<1, 8>("row 8"),
    winograd<6, 1>("column 6"),
    winograd<8, 1>("column 8"),
};
using ConvCosts = std::array<double, std::size(kConvAlgorithms)>;

Buffer zeros(int64_t floats) {
  Buffer buffer(checked_mul(floats, sizeof(float)));
  std::memset(buffer.data(), 0, buffer.size());
  return buffer;
}

/// In seconds.
double measure_cost(const MicroKernels& micro, ConvJob job, const ConvAlgorithm& algorithm,
                    int threads) {
  constexpr int kRuns = 5;
  constexpr int64_t kOtherLayersFloats = 2 << 20;
  // A copy, so that the weights packed for a loser are freed.
  const Tensor original = job.constant_weights;
  original.storage()->read([&](const void* elements) {
    job.constant_weights = Tensor::copy_of({original.type(), elements});
  });
  const Kernel kernel = algorithm.make(micro, job, threads);
  const Buffer x = zeros(job.batch * job.window.input_pixels() * job.x_pitch);
  const Buffer y = zeros(job.batch * job.steps.image * job.y_pitch);
  const Buffer other_layers = zeros(kOtherLayersFloats);
  const Buffer scratch(kernel.scratch_bytes);
  const std::array<const void*, 4> inputs = {x.data(), job.constant_weights.data()};
  void* const output = y.data();
  ThreadPool pool(threads);

  auto best = std::chrono::duration<double>::max();
  for (int run = 0; run < kRuns; ++run) {
    // In a model, the weights have left the nearer caches by the time they are needed again.
    pool.parallel_for(threads, [&](int64_t, int) {
      float sum = 0;
      micro.reduce_rows(Reduction::sum, {other_layers.as<float>()}, &sum, 1, kOtherLayersFloats);
    });
    const auto start = std::chrono::steady_clock::now();
    kernel.run({inputs.data(), &output, scratch.data(), &pool});
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

ConvCosts estimate_costs(const MicroKernels& micro, const ConvJob& job) {
  ConvCosts costs{};
  std::ranges::transform(kConvAlgorithms, costs.begin(), [&](const ConvAlgorithm& algorithm) {
    return algorithm.cost != nullptr ? algorithm.cost(micro, job) : HUGE_VAL;
  });
  return costs;
}

const ConvAlgorithm& cheapest(const ConvCosts& costs) {
  return kConvAlgorithms[std::min_element(costs.begin(), costs.end()) - costs.begin()];
}

const ConvAlgorithm& choose_algorithm(const MicroKernels& micro, const ConvJob& job,
                                      AlgorithmPolicy policy, int threads) {
  // The estimates are never so wrong that timing a dearer algorithm would pay.
  constexpr double kMaxError = 4;
  ConvCosts costs = estimate_costs(micro, job);
  if (policy == AlgorithmPolicy::estimate || !job.constant_weights || job.window.is_pointwise())
    return cheapest(costs);

  const Shape y = {job.batch, job.out_channels, job.window.depth.output * job.window.height.output,
                   job.window.width.output};
  const std::string problem =
      fmt::format("{} convolution from {} channels to {}, {}, {} threads",
                  describe_filter(job.window), job.group_inputs(), y, micro.name, threads);
  const std::optional<std::string> recalled = AlgorithmCache::instance().find(problem);
  for (size_t i = 0; i < costs.size(); ++i) {
    if (costs[i] < HUGE_VAL && recalled == kConvAlgorithms[i].name) return kConvAlgorithms[i];
  }
  const double limit = kMaxError * std::ranges::min(costs);
  const auto is_candidate = [&](double cost) { return cost < limit; };
  if (policy == AlgorithmPolicy::recall_or_estimate ||
      std::ranges::count_if(costs, is_candidate) < 2)
    return cheapest(costs);
  for (size_t i = 0; i < costs.size(); ++i) {
    costs[i] =
        is_candidate(costs[i]) ? measure_cost(micro, job, kConvAlgorithms[i], threads) : HUGE_VAL;
  }
  AlgorithmCache::instance().insert(problem, std::string(cheapest(costs).name));
  return cheapest(costs);
}

}  // namespace

double conv_cost(const MicroKernels& micro, const ConvJob& job) {
  return std::ranges::min(estimate_costs(micro, job));
}

Kernel best_conv(const MicroKernels& micro, const ConvJob& job, AlgorithmPolicy policy,
                 int threads) {
  return choose_algorithm(micro, job, policy, threads).make(micro, job, threads);
}

}  // namespace wrenlite::dnn::cpu

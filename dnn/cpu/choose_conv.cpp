// Chooses the algorithm for a convolution, by a cost model or by the clock.

#include <chrono>
#include <cstring>

#include "dnn/core/tensor_storage.h"
#include "dnn/cpu/conv.h"

namespace wrenlite::dnn::cpu {
namespace {

/// The side of a Winograd tile, where 1 stands for the plain product.
constexpr std::array<int64_t, 3> kTiles = {1, 2, 4};

Kernel conv_with_tile(const MicroKernels& micro, const ConvJob& job, int64_t tile, int threads) {
  return tile == 1 ? gemm_conv(micro, job, threads) : winograd_conv(micro, job, tile, threads);
}

/// In vector multiply-adds, of which a core does two in a cycle.
double estimate_cost(const MicroKernels& micro, const ConvJob& job, int64_t tile) {
  constexpr double kWeightByteCost = 0.2;     // memory sends a core some 10 bytes a cycle
  constexpr double kTransformPointCost = 12;  // to move one vector of one point in or out
  const auto input_vectors = double(ceil_div(job.in_channels, micro.lanes));
  const auto output_vectors = double(ceil_div(job.out_channels, micro.lanes));
  const auto tiles = double(job.batch * ceil_div(job.window.height.output, tile) *
                            ceil_div(job.window.width.output, tile));
  const auto points = double((tile + 2) * (tile + 2));

  const double weight_vectors = points * double(job.in_channels) * output_vectors;
  const double products =
      weight_vectors * std::max(tiles, kWeightByteCost * double(micro.lanes * sizeof(float)));
  return products +
         (tile == 1 ? 0 : kTransformPointCost * tiles * points * (input_vectors + output_vectors));
}

Buffer zeros(int64_t floats) {
  Buffer buffer(checked_mul(floats, sizeof(float)));
  std::memset(buffer.data(), 0, buffer.size());
  return buffer;
}

/// In seconds.
double measure_cost(const MicroKernels& micro, ConvJob job, int64_t tile, int threads) {
  constexpr int kRuns = 5;
  constexpr int64_t kOtherLayersFloats = 2 << 20;
  // A copy, so that the weights packed for a loser are freed.
  const Tensor original = job.constant_weights;
  original.storage()->read([&](const void* elements) {
    job.constant_weights = Tensor::copy_of({original.type(), elements});
  });
  const Kernel kernel = conv_with_tile(micro, job, tile, threads);
  const Buffer x = zeros(job.batch * job.window.input_pixels() * job.x_pitch);
  const Buffer y = zeros(job.batch * job.window.output_pixels() * job.y_pitch);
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

template <class Cost>
int64_t cheapest_tile(const Cost& cost) {
  std::array<double, kTiles.size()> costs{};
  std::transform(kTiles.begin(), kTiles.end(), costs.begin(), cost);
  return kTiles[std::min_element(costs.begin(), costs.end()) - costs.begin()];
}

std::string tile_name(int64_t tile) { return fmt::format("tile {}", tile); }

int64_t choose_tile(const MicroKernels& micro, const ConvJob& job, AlgorithmPolicy policy,
                    int threads) {
  const int64_t estimated =
      cheapest_tile([&](int64_t tile) { return estimate_cost(micro, job, tile); });
  if (policy == AlgorithmPolicy::estimate) return estimated;

  const Shape y = {job.batch, job.out_channels, job.window.height.output, job.window.width.output};
  const std::string problem = fmt::format("3x3 convolution from {} channels to {}, {}, {} threads",
                                          job.in_channels, y, micro.name, threads);
  const std::optional<std::string> recalled = AlgorithmCache::instance().find(problem);
  for (const int64_t tile : kTiles) {
    if (recalled == tile_name(tile)) return tile;
  }
  if (policy == AlgorithmPolicy::recall_or_estimate) return estimated;
  const int64_t measured =
      cheapest_tile([&](int64_t tile) { return measure_cost(micro, job, tile, threads); });
  AlgorithmCache::instance().insert(problem, tile_name(measured));
  return measured;
}

}  // namespace

Kernel best_conv(const MicroKernels& micro, const ConvJob& job, AlgorithmPolicy policy,
                 int threads) {
  if (suits_depthwise(micro, job)) return depthwise_conv(micro, job, threads);
  return conv_with_tile(
      micro, job, suits_winograd(job) ? choose_tile(micro, job, policy, threads) : 1, threads);
}

}  // namespace wrenlite::dnn::cpu

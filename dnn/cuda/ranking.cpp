#include "dnn/core/ranking.h"

#include <algorithm>
#include <bit>

#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {
namespace {

/// Up to here, reading a line once per place is less work than sorting it.
constexpr int64_t kFewPlaces = 16;
/// A team sorts this many ranks without another launch.
constexpr uint32_t kTile = 2048;

void sort_lines(Gpu& gpu, const Ranking& ranking, const SortingNetwork& network) {
  const uint32_t ranks = ranking.lines.count() * network.padded_length;
  const uint32_t tile = std::min(network.padded_length, kTile);
  const TeamSize team = tile <= 256 ? TeamSize::warp : TeamSize::block;
  gpu.launch(ranks, TransferRanks{ranking, network, false});
  gpu.launch(ranks / tile, team, SortWithinTiles{network, tile / 2, 2, tile});
  for (uint32_t run = 2 * tile; run <= network.padded_length; run *= 2) {
    for (uint32_t distance = run / 2; distance >= tile; distance /= 2) {
      gpu.launch(ranks / 2, SortAcrossTiles{network, run, distance});
    }
    gpu.launch(ranks / tile, team, SortWithinTiles{network, tile / 2, run, run});
  }
  gpu.launch(ranks, TransferRanks{ranking, network, true});
}

}  // namespace

Kernel CudaKernels::arg_extreme(const ArgExtremeProblem& p) const {
  const auto run = [&gpu = gpu_, p, lines = Lines(p.split)](const Frame& frame) {
    gpu.launch(lines.count(), team_for(p.split),
               SelectBest{{.lines = lines,
                           .count = 1,
                           .largest = p.largest,
                           .nan_wins = true,
                           .last_of_equals = p.last_of_equals,
                           .last_of_nans = p.last_of_nans,
                           .x = {frame.inputs[0], p.dtype},
                           .indices = frame.out<int64_t>(0)}});
  };
  return {DeviceWork{run}, "cuda select best"};
}

Kernel CudaKernels::top_k(const TopKProblem& p, int) const {
  const Lines lines(p.split);
  const auto ranking = [=](const Frame& frame) {
    return Ranking{.lines = lines,
                   .count = uint32_t(p.count),
                   .size = int(element_bytes(p.dtype)),
                   .largest = p.largest,
                   .last_of_equals = p.last_of_equals_first,
                   .last_of_nans = p.last_of_equals_first,
                   .x = {frame.inputs[0], p.dtype},
                   .values = frame.outputs[0],
                   .indices = frame.out<int64_t>(1)};
  };
  if (p.count <= kFewPlaces) {
    const auto run = [=, &gpu = gpu_](const Frame& frame) {
      gpu.launch(lines.count(), team_for(p.split), SelectBest{ranking(frame)});
    };
    return {DeviceWork{run}, "cuda select best"};
  }

  const uint32_t padded_length = std::bit_ceil(lines.length());
  const int64_t ranks = int64_t{lines.count()} * padded_length;
  if (ranks > kMaxElements) return {};
  Scratch scratch;
  const Scratch::Region region = scratch.add(ranks * int64_t{sizeof(Rank)});
  const auto run = [=, &gpu = gpu_](const Frame& frame) {
    sort_lines(gpu, ranking(frame), {region.in<Rank>(frame), padded_length});
  };
  return {DeviceWork{run}, "cuda sort", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cuda

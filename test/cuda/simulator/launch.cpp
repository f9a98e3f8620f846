// Runs the module's own kernels on the host, in an order that a GPU is free to choose.

#include "dnn/cuda/launch.h"

#include <cstdlib>
#include <fstream>

#include "test/cuda/simulator/simulator.h"

namespace wrenlite::dnn::cuda {
namespace {

/// The even ones downwards and then the odd ones upwards, so that no order can be relied on.
template <class Visit>
void visit_out_of_order(uint32_t count, const Visit& visit) {
  const uint32_t evens = count - count / 2;
  for (uint32_t i = 0; i < count; ++i) visit(i < evens ? 2 * (evens - 1 - i) : 2 * (i - evens) + 1);
}

/// One host thread plays the whole team, and sums in the same shares.
struct Team {
  uint32_t size;

  bool leads() const { return true; }

  template <class Visit>
  void for_each(uint32_t count, const Visit& visit) const {
    visit_out_of_order(count, visit);
  }

  template <class T, class Term, class Combine>
  T reduce(uint32_t count, T identity, const Term& term, const Combine& combine) const {
    std::array<T, static_cast<size_t>(TeamSize::block)> lanes;
    lanes[0] = identity;
    std::fill_n(lanes.begin() + 1, size - 1, identity);
    for (uint32_t i = 0; i < count; ++i)
      lanes[i & (size - 1)] = combine(lanes[i & (size - 1)], term(i));
    for (uint32_t half = size / 2; half > 0; half /= 2) {
      for (uint32_t i = 0; i < half; ++i) lanes[i] = combine(lanes[i], lanes[i + half]);
    }
    return lanes[0];
  }
};

/// Tells a test which kinds of team another process has launched, and how many kinds there are.
void note_team(const TeamWork& work) {
  static const char* const path = std::getenv("SIMULATED_CUDA_TEAMS");
  if (path == nullptr) return;
  std::ofstream(path, std::ios::app)
      << work.index() << ' ' << std::variant_size_v<TeamWork> << '\n';
}

cudaError_t start(cudaStream_t stream, uint32_t count, std::function<void()> kernel) {
  const simulator::Call call("cudaLaunchKernel");
  if (call.fails()) return cudaErrorUnknown;
  if (count == 0 || count > INT32_MAX) return cudaErrorInvalidConfiguration;
  return simulator::enqueue(stream, std::move(kernel)) ? cudaSuccess
                                                       : cudaErrorInvalidResourceHandle;
}

}  // namespace

cudaError_t launch_threads(cudaStream_t stream, uint32_t count, const ThreadWork& work) {
  if (const auto* move = std::get_if<Move>(&work))
    simulator::variable("bytes copied") += int64_t{count} * move->size;
  return start(stream, count, [=] {
    std::visit([&](const auto& chosen) { visit_out_of_order(count, chosen); }, work);
  });
}

cudaError_t launch_teams(cudaStream_t stream, uint32_t count, TeamSize size, const TeamWork& work) {
  note_team(work);
  return start(stream, count, [=, team = Team{static_cast<uint32_t>(size)}] {
    visit_out_of_order(count, [&](uint32_t index) {
      std::visit([&](const auto& chosen) { chosen(team, index); }, work);
    });
  });
}

}  // namespace wrenlite::dnn::cuda

#include <cstring>

#include "dnn/cuda/launch.h"

namespace wrenlite::dnn::cuda {
namespace {

constexpr auto kWarp = static_cast<uint32_t>(TeamSize::warp);
constexpr auto kBlock = static_cast<uint32_t>(TeamSize::block);

/// The value of the thread whose place in the warp differs from this one's by `bits`.
template <class T>
__device__ T exchange(T value, uint32_t bits) {
  uint32_t words[sizeof(T) / sizeof(uint32_t)];
  memcpy(words, &value, sizeof value);
  for (uint32_t& word : words) word = __shfl_xor_sync(0xffffffff, word, bits);
  memcpy(&value, words, sizeof value);
  return value;
}

struct Team {
  uint32_t size;
  uint32_t lane;

  __device__ bool leads() const { return lane == 0; }

  template <class Visit>
  __device__ void for_each(uint32_t count, const Visit& visit) const {
    for (uint32_t i = lane; i < count; i += size) visit(i);
    if (size == kWarp) __syncwarp();
    if (size == kBlock) __syncthreads();
  }

  template <class T, class Term, class Combine>
  __device__ T reduce(uint32_t count, T value, const Term& term, const Combine& combine) const {
    for_each(count, [&](uint32_t i) { value = combine(value, term(i)); });
    if (size == 1) return value;
    for (uint32_t bits = kWarp / 2; bits > 0; bits /= 2)
      value = combine(value, exchange(value, bits));
    if (size == kWarp) return value;

    // The barrier in for_each() has kept this from overwriting what the last call still read.
    __shared__ T of_warp[kBlock / kWarp];
    if (lane % kWarp == 0) of_warp[lane / kWarp] = value;
    __syncthreads();
    value = of_warp[0];
    for (uint32_t warp = 1; warp < kBlock / kWarp; ++warp) value = combine(value, of_warp[warp]);
    return value;
  }
};

// __grid_constant__ lets a thread index the work's arrays where they are, without a copy of its
// own.
template <class Work>
__global__ void __launch_bounds__(kBlock)
    run_threads(uint32_t count, const __grid_constant__ Work work) {
  const uint32_t thread = blockIdx.x * kBlock + threadIdx.x;
  if (thread < count) work(thread);
}

/// A team is a whole warp or block, or one thread, so those that leave early miss no barrier.
template <class Work>
__global__ void __launch_bounds__(kBlock)
    run_teams(uint32_t count, uint32_t size, const __grid_constant__ Work work) {
  const uint32_t index = blockIdx.x * (kBlock / size) + threadIdx.x / size;
  if (index < count) work(Team{size, threadIdx.x % size}, index);
}

/// Unlike <<<>>>, this returns its own result, and leaves the application's last error alone.
template <class... Parameters>
cudaError_t start(cudaStream_t stream, uint32_t blocks, void (*kernel)(Parameters...),
                  const Parameters&... arguments) {
  void* pointers[] = {const_cast<Parameters*>(&arguments)...};
  return cudaLaunchKernel(kernel, dim3(blocks), dim3(kBlock), pointers, 0, stream);
}

}  // namespace

cudaError_t launch_threads(cudaStream_t stream, uint32_t count, const ThreadWork& work) {
  const auto launch = [&]<class Work>(const Work& chosen) {
    return start(stream, ceil_div(count, kBlock), run_threads<Work>, count, chosen);
  };
  return std::visit(launch, work);
}

cudaError_t launch_teams(cudaStream_t stream, uint32_t count, TeamSize size, const TeamWork& work) {
  const auto threads = static_cast<uint32_t>(size);
  const auto launch = [&]<class Work>(const Work& chosen) {
    return start(stream, ceil_div(count, kBlock / threads), run_teams<Work>, count, threads,
                 chosen);
  };
  return std::visit(launch, work);
}

}  // namespace wrenlite::dnn::cuda

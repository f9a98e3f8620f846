#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>
#include <string>

/// A GPU on the host, linked into the CUDA module in place of launch.cu, the CUDA runtime, and
/// those functions of cuBLASLt and cuDNN that need a GPU. Their descriptors are the real
/// libraries'.
///
/// It is as strict as CUDA's rules allow. A stream runs nothing until it is waited for. Device
/// memory starts as NaN, ends at an unmapped page, and cannot be touched outside that GPU's work.
namespace wrenlite::simulator {

/// Held throughout each simulated function.
class Call {
 public:
  explicit Call(const std::string& function);
  /// Whether a test has asked for this call to fail.
  bool fails() const { return fails_; }

 private:
  std::lock_guard<std::recursive_mutex> lock_;
  bool fails_;
};

/// A setting or a counter that tests share with the simulator: see test/support/cuda.py.
int64_t& variable(const std::string& name);

/// For a call that CUDA counts as potentially unsafe, such as cudaMalloc. If a capture prohibits it
/// on this thread, it fails, and that capture is invalidated.
bool breaks_a_capture();

/// False if the stream belongs to another GPU than the calling thread's, or its capture is invalid.
bool enqueue(cudaStream_t stream, std::function<void()> kernel);
/// Whether all of the bytes lie in one allocation on the stream's GPU.
bool is_on_gpu(cudaStream_t stream, const void* memory, int64_t bytes);

inline bool has_alignment(const void* address, uint64_t alignment) {
  return reinterpret_cast<uintptr_t>(address) % alignment == 0;
}

float dot(const float* a, const float* b, int64_t count);

}  // namespace wrenlite::simulator

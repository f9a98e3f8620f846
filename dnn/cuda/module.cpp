// The module's one export: it finds the GPUs, and keeps their streams.

#include <map>

#include "dnn/cuda/gpu.h"
#include "dnn/device/cuda_module.h"

namespace wrenlite::dnn::cuda {
namespace {

/// The lowest compute capability that the kernels are built for, times 10. Their PTX serves all
/// later ones.
constexpr int kOldestArchitecture = WRENLITE_OLDEST_ARCHITECTURE;

int device_count() {
  int driver = 0;
  WRENLITE_CUDA_CALL(cudaDriverGetVersion, &driver);
  require(driver != 0, "the NVIDIA driver is missing");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  require(status != cudaErrorInsufficientDriver,
          "the NVIDIA driver supports CUDA {}.{}, but the CUDA module needs CUDA {}", driver / 1000,
          driver % 1000 / 10, CUDART_VERSION / 1000);
  if (status != cudaErrorNoDevice) check(status, "cudaGetDeviceCount");
  require(status == cudaSuccess && count > 0, "the NVIDIA driver finds no GPU");
  return count;
}

std::unique_ptr<Gpu> make_gpu(int id) {
  const int count = device_count();
  require(id >= 0 && id < count, "there is no GPU {}: the ids go from 0 to {}", id, count - 1);
  int major = 0;
  int minor = 0;
  WRENLITE_CUDA_CALL(cudaDeviceGetAttribute, &major, cudaDevAttrComputeCapabilityMajor, id);
  WRENLITE_CUDA_CALL(cudaDeviceGetAttribute, &minor, cudaDevAttrComputeCapabilityMinor, id);
  require(10 * major + minor >= kOldestArchitecture,
          "GPU {} has compute capability {}.{}, but the CUDA module needs {}.{} or later", id,
          major, minor, kOldestArchitecture / 10, kOldestArchitecture % 10);
  return std::make_unique<Gpu>(id);
}

Device& open(int device_id, std::optional<int> stream_id) {
  static std::mutex mutex;
  // Never destroyed, because CUDA may be shut down before this module's statics are.
  static auto* const streams =
      new std::map<std::pair<int, std::optional<int>>, std::unique_ptr<Gpu>>;
  const std::lock_guard lock(mutex);
  const std::pair key(device_id, stream_id);
  if (!streams->contains(key)) streams->emplace(key, make_gpu(device_id));
  return *streams->at(key);
}

}  // namespace
}  // namespace wrenlite::dnn::cuda

extern "C" [[gnu::visibility("default")]] const wrenlite::dnn::CudaModule wrenlite_cuda_module = {
    WRENLITE_DEVICE_REVISION, wrenlite::dnn::cuda::device_count, wrenlite::dnn::cuda::open};

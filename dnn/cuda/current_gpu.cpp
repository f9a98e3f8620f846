#include "dnn/cuda/current_gpu.h"

#include "dnn/cuda/status.h"

namespace wrenlite::dnn::cuda {
namespace {

/// The driver is not linked, so that the module loads without it and can say that it is missing.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned kVersion = 12000;
  void* address = nullptr;
  WRENLITE_CUDA_CALL(cudaGetDriverEntryPointByVersion, name, &address, kVersion, cudaEnableDefault,
                     nullptr);
  require(address != nullptr, "the NVIDIA driver lacks {}", name);
  return reinterpret_cast<Function*>(address);
}

struct Driver {
  decltype(&cuCtxGetCurrent) get_context =
      driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set_context =
      driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

}  // namespace

CurrentGpu::CurrentGpu(int id) {
  const CUresult result = driver().get_context(&previous_);
  require(result == CUDA_SUCCESS, "cuCtxGetCurrent failed: error {}", static_cast<int>(result));
  WRENLITE_CUDA_CALL(cudaSetDevice, id);
  const cudaError_t relaxed = cudaThreadExchangeStreamCaptureMode(&previous_mode_);
  if (relaxed != cudaSuccess) driver().set_context(previous_);
  check(relaxed, "cudaThreadExchangeStreamCaptureMode");
}

CurrentGpu::~CurrentGpu() {
  cudaThreadExchangeStreamCaptureMode(&previous_mode_);
  driver().set_context(previous_);
}

}  // namespace wrenlite::dnn::cuda

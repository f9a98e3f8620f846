#include "dnn/cuda/current_gpu.h"

#include "dnn/core/error.h"
#include "dnn/cuda/status.h"

namespace wrenlite::dnn::cuda {
namespace {

/// The driver is not linked, so that the module loads without it and can say that it is missing.
template <class Argument>
class DriverFunction {
 public:
  explicit DriverFunction(const char* name) : name_(name) {
    constexpr unsigned kVersion = 12000;
    WRENLITE_CUDA_CALL(cudaGetDriverEntryPointByVersion, name, &address_, kVersion,
                       cudaEnableDefault, nullptr);
    require(address_ != nullptr, "the NVIDIA driver lacks {}", name);
  }

  void operator()(Argument argument) const {
    const CUresult result = reinterpret_cast<CUresult (*)(Argument)>(address_)(argument);
    require(result == CUDA_SUCCESS, "{} failed: error {}", name_, static_cast<int>(result));
  }

 private:
  const char* name_;
  void* address_ = nullptr;
};

}  // namespace

CurrentGpu::CurrentGpu(int id) {
  static const DriverFunction<CUcontext*> get_context("cuCtxGetCurrent");
  get_context(&previous_);
  WRENLITE_CUDA_CALL(cudaSetDevice, id);
}

CurrentGpu::~CurrentGpu() {
  release_checked([&] {
    static const DriverFunction<CUcontext> set_context("cuCtxSetCurrent");
    set_context(previous_);
  });
}

}  // namespace wrenlite::dnn::cuda

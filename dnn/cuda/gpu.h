#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "dnn/cuda/kernels.h"
#include "dnn/cuda/launch.h"
#include "dnn/cuda/status.h"
#include "dnn/device/device.h"

namespace wrenlite::dnn::cuda {

/// A CUDA stream, and the libraries' handles for it.
class Gpu final : public Device {
 public:
  explicit Gpu(int id);

  const std::shared_ptr<Allocator>& memory() const override { return memory_; }
  const std::shared_ptr<Allocator>& pinned_memory() const override { return pinned_memory_; }
  const DeviceKernels& kernels(Precision precision) const override;
  void use(FunctionRef<void()> work) override;
  void copy(void* target, const void* source, int64_t bytes) override;
  void fill_zero(void* target, int64_t bytes) override;
  void wait() override;
  std::function<void()> record(FunctionRef<void()> work) override;
  std::shared_ptr<const Buffer> upload(const Tensor& constant) override;

  /// The same with the elements, which `from` describes, rearranged as the dense layout `to`.
  std::shared_ptr<const Buffer> upload(const Tensor& constant, const Layout& from,
                                       const Layout& to);

  void launch(uint32_t count, const ThreadWork& work);
  void launch(uint32_t count, TeamSize size, const TeamWork& work);

  cudaStream_t stream() const { return stream_.get(); }
  // These three are made on first use, which is when a kernel is bound.
  cublasLtHandle_t cublas();
  cudnnHandle_t cudnn();
  /// Where kernels report to wait().
  BadIndex* bad_index();

 private:
  Buffer copy_to_device(const Tensor& constant);

  int id_;
  std::shared_ptr<Allocator> memory_;
  std::shared_ptr<Allocator> pinned_memory_;
  std::vector<CudaKernels> tables_;
  std::mutex turn_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<cublasLtHandle_t, cublasLtDestroy> cublas_;
  Owned<cudnnHandle_t, cudnnDestroy> cudnn_;
  Buffer bad_index_;
  Buffer bad_index_on_host_;
};

}  // namespace wrenlite::dnn::cuda

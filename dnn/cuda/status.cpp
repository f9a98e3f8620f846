#include "dnn/cuda/status.h"

#include <mutex>
#include <utility>

#include "dnn/core/error.h"

namespace wrenlite::dnn::cuda {
namespace {

struct Deferred {
  std::mutex mutex;
  std::exception_ptr failure;
};

Deferred& deferred() {
  // Never destroyed, since the host's own static objects may hold device memory.
  static auto* const instance = new Deferred;
  return *instance;
}

}  // namespace

void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) fail("{} failed: {}", call, cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) fail("{} failed: {}", call, cublasLtGetStatusString(status));
}

void check(cudnnStatus_t status, const char* call) {
  if (status != CUDNN_STATUS_SUCCESS) fail("{} failed: {}", call, cudnnGetErrorString(status));
}

void defer_failure(const std::exception_ptr& failure) noexcept {
  const std::lock_guard lock(deferred().mutex);
  if (!deferred().failure) deferred().failure = failure;
}

void throw_deferred_failure() {
  const std::lock_guard lock(deferred().mutex);
  if (deferred().failure) std::rethrow_exception(std::exchange(deferred().failure, nullptr));
}

}  // namespace wrenlite::dnn::cuda

#include "dnn/cuda/status.h"

#include "dnn/core/error.h"

namespace wrenlite::dnn::cuda {

void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) fail("{} failed: {}", call, cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) fail("{} failed: {}", call, cublasLtGetStatusString(status));
}

void check(cudnnStatus_t status, const char* call) {
  if (status != CUDNN_STATUS_SUCCESS) fail("{} failed: {}", call, cudnnGetErrorString(status));
}

}  // namespace wrenlite::dnn::cuda

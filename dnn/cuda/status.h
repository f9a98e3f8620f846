#pragma once

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <memory>

namespace wrenlite::dnn::cuda {

/// An Error that names the call and the cause, unless the status is success.
void check(cudaError_t status, const char* call);
void check(cublasStatus_t status, const char* call);
void check(cudnnStatus_t status, const char* call);

#define WRENLITE_CUDA_CALL(function, ...) check(function(__VA_ARGS__), #function)

/// A failure to release has nobody to go to, so it only leaks the object. One that has spoilt the
/// GPU's context is sticky, and the next call on that GPU reports it.
template <auto Destroy>
struct Destroyer {
  template <class Object>
  void operator()(Object* object) const {
    Destroy(object);
  }
};

/// Owns a handle of CUDA or one of its libraries.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

/// Calls a function whose first parameter receives a new handle.
template <class Owner, class Create, class... Arguments>
Owner create(const char* call, const Create& function, const Arguments&... arguments) {
  typename Owner::pointer handle = nullptr;
  check(function(&handle, arguments...), call);
  return Owner(handle);
}

#define WRENLITE_CUDA_CREATE(Owner, function, ...) \
  create<Owner>(#function, function __VA_OPT__(, ) __VA_ARGS__)

}  // namespace wrenlite::dnn::cuda

#pragma once

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <exception>
#include <memory>

namespace wrenlite::dnn::cuda {

/// An Error that names the call and the cause, unless the status is success.
void check(cudaError_t status, const char* call);
void check(cublasStatus_t status, const char* call);
void check(cudnnStatus_t status, const char* call);

#define WRENLITE_CUDA_CALL(function, ...) check(function(__VA_ARGS__), #function)

/// Keeps the first failure that could not be thrown, for throw_deferred_failure().
void defer_failure(const std::exception_ptr& failure) noexcept;
void throw_deferred_failure();

/// For destructors.
template <class Release>
void release_checked(const Release& release) noexcept {
  try {
    release();
  } catch (...) {
    defer_failure(std::current_exception());
  }
}

template <auto Destroy>
struct Destroyer {
  template <class Object>
  void operator()(Object* object) const {
    release_checked([&] { check(Destroy(object), "releasing a CUDA object"); });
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

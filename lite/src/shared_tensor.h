#pragma once

#include <mutex>

#include "lite/src/strided_array.h"
#include "lite/tensor.h"

namespace wrenlite {

/// The state behind a lite::Tensor. It has a lock because a run changes the layout of an output on
/// another thread than the caller's.
class SharedTensor {
 public:
  static SharedTensor& of(const lite::Tensor& tensor) { return *tensor.shared_; }

  SharedTensor(LiteDeviceType device_type, int device_id, bool pinned)
      : device_type(device_type), device_id(device_id), pinned(pinned) {}

  /// Calls `use` with the array, under the lock.
  template <class Use>
  auto with_array(const Use& use) {
    const std::lock_guard lock(mutex_);
    return use(array_);
  }

  /// The array as it is now, with its memory allocated.
  StridedArray snapshot() {
    return with_array([](StridedArray& array) {
      array.data();
      return array;
    });
  }

  void replace(const StridedArray& other) {
    with_array([&](StridedArray& array) { array = other; });
  }

  /// LITE_CPU or LITE_CUDA. A pinned tensor of a GPU is in host memory.
  const LiteDeviceType device_type;
  /// On a CPU these two are only reported back.
  const int device_id;
  const bool pinned;

 private:
  std::mutex mutex_;
  StridedArray array_;
};

}  // namespace wrenlite

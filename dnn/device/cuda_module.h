#pragma once

#include <optional>

#include "dnn/device/device.h"

/// The way to libwrenlite_cuda.so, which is loaded by the first call of a function here. It is
/// looked for at $WRENLITE_CUDA_MODULE if that is set; else beside this code, and then wherever the
/// system looks for libraries.
namespace wrenlite::dnn {

/// 0 if the module, the driver or a GPU is missing.
int cuda_device_count();

/// The queue of that stream id on a GPU. Without an id it is the queue for copies between the
/// caller's tensors, which no run holds up. An Error says what is missing.
Device& cuda_device(int device_id, std::optional<int> stream_id);

/// What the module exports, as `wrenlite_cuda_module`.
struct CudaModule {
  /// A digest of the headers that both sides of this C++ boundary were built with. It stays first.
  const char* revision;
  /// An Error in place of 0.
  int (*device_count)();
  Device& (*open)(int device_id, std::optional<int> stream_id);
};

}  // namespace wrenlite::dnn

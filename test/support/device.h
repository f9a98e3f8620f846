#pragma once

#include <cstdlib>

#include "dnn/device/cuda_module.h"
#include "runtime/device_options.h"

namespace wrenlite::test {

/// For a session on the first GPU if WRENLITE_TEST_DEVICE is "cuda", and otherwise null.
inline std::shared_ptr<const DeviceOptions> device_under_test() {
  const char* wanted = std::getenv("WRENLITE_TEST_DEVICE");
  if (wanted == nullptr || std::string_view(wanted) != "cuda") return nullptr;
  dnn::Device& gpu = dnn::cuda_device(0, 0);
  return std::make_shared<const DeviceOptions>(
      DeviceOptions{gpu, gpu.kernels(dnn::Precision::float32)});
}

}  // namespace wrenlite::test

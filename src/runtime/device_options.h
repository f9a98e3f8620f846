#pragma once

#include <vector>

#include "dnn/device/device_kernels.h"
#include "runtime/arena.h"

namespace wrenlite {

/// Where a session's steps run. Its own kernel table stays a CPU's: that one does the arithmetic on
/// shapes and constants, and runs what the device has no kernel for.
struct DeviceOptions {
  dnn::Device& device;
  const dnn::DeviceKernels& kernels;
  /// In the device's memory. It is shared as SessionOptions::arena is.
  std::shared_ptr<Arena> arena = std::make_shared<Arena>(device.memory());
  /// Holds the operands of a step on the CPU.
  std::shared_ptr<Arena> host_arena = std::make_shared<Arena>(device.pinned_memory());
  /// The indices of the inputs that the host cannot read. Outputs may be in either memory.
  std::vector<size_t> device_inputs;
};

}  // namespace wrenlite

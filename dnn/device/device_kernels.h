#pragma once

#include "dnn/core/kernels.h"
#include "dnn/device/device.h"

namespace wrenlite::dnn {

/// The `run` of a device's kernel: its frame holds device memory, and it only queues work. A kernel
/// with any other `run`, even one that wraps this, may touch its operands and so needs the CPU.
struct DeviceWork {
  static constexpr bool is_target = true;

  std::function<void(const Frame&)> queue;
  /// False if each call waits for the device, or queues different work from the call before.
  bool can_record = true;

  void operator()(const Frame& frame) const { queue(frame); }

  /// Null unless this is a device's kernel.
  static const DeviceWork* of(const Kernel& kernel) { return kernel.run.target<DeviceWork>(); }
};

/// A device's kernel table, whose kernels are all DeviceWork.
class DeviceKernels : public Kernels {
 public:
  /// Kernels count elements in 32 bits, and are given no operand past this.
  static constexpr int64_t kMaxElements = INT32_MAX;

  static bool can_address(const Layout& layout) {
    return layout.shape.product() <= kMaxElements &&
           MemorySpan::of(layout).bytes / element_bytes(layout.dtype) <= kMaxElements;
  }
};

}  // namespace wrenlite::dnn

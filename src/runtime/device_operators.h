#pragma once

#include "dnn/device/device_kernels.h"
#include "graph/bind_context.h"
#include "graph/operator.h"

namespace wrenlite {

struct DeviceKernel {
  /// Without a `run`, the node belongs on the CPU.
  dnn::Kernel kernel;
  /// False if each call waits for the device, or queues other work than the last.
  bool can_record = true;
};

/// `context` has `kernels` as its table.
DeviceKernel bind_on_device(const Operator& op, const BindContext& context, dnn::Device& device,
                            const dnn::DeviceKernels& kernels);

}  // namespace wrenlite

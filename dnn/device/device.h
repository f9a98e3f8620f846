#pragma once

#include <functional>
#include <memory>

#include "dnn/core/layout.h"
#include "dnn/core/precision.h"
#include "dnn/core/tensor.h"

namespace wrenlite::dnn {

class DeviceKernels;

/// One queue of work on a processor that has memory of its own. It lasts as long as the process.
class Device {
 public:
  /// Any thread may use these allocators at any time. Pinned memory is the host's.
  virtual const std::shared_ptr<Allocator>& memory() const = 0;
  virtual const std::shared_ptr<Allocator>& pinned_memory() const = 0;
  /// An Error for a precision that the device lacks.
  virtual const DeviceKernels& kernels(Precision precision) const = 0;

  /// Gives the calling thread the queue, runs `work`, and waits for all that it queued, even if it
  /// throws. The functions below, and making and running kernels, belong inside `work`.
  virtual void use(FunctionRef<void()> work) = 0;

  /// Queues a copy. Each side is host or device memory, and the two do not overlap.
  virtual void copy(void* target, const void* source, int64_t bytes) = 0;
  virtual void fill_zero(void* target, int64_t bytes) = 0;
  /// Blocks until the queue is empty. An Error if any of that work failed, or met a bad index.
  virtual void wait() = 0;

  /// Notes what `work` queues, without running it. The result queues it all again in one call.
  /// It is empty if the recording failed. `work` may neither wait nor allocate.
  virtual std::function<void()> record(FunctionRef<void()> work) = 0;
  /// A constant's elements in device memory, shared by all queues of the processor.
  virtual std::shared_ptr<const Buffer> upload(const Tensor& constant) = 0;

 protected:
  ~Device() = default;
};

/// The bytes from a tensor's lowest address to its highest, counted from its first element.
struct MemorySpan {
  int64_t offset = 0;
  int64_t bytes = 0;

  static MemorySpan of(const Layout& layout) {
    if (layout.shape.contains(0)) return {};
    const int64_t size = element_bytes(layout.dtype);
    MemorySpan span{0, size};
    for (int axis = 0; axis < layout.shape.rank(); ++axis) {
      const int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis] * size;
      span.bytes += reach < 0 ? -reach : reach;
      if (reach < 0) span.offset += reach;
    }
    return span;
  }
};

}  // namespace wrenlite::dnn

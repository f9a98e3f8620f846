#pragma once

#include <string>

#include "graph/bind_context.h"
#include "runtime/device_options.h"

namespace wrenlite {

/// What a plan's steps touch on a device: its arena, and the states that it updates in place.
struct DeviceMemory {
  struct Block {
    std::byte* data;
    int64_t bytes;

    bool operator==(const Block&) const = default;
  };

  std::vector<Block> blocks;

  bool holds(const void* address) const;
};

/// A CPU kernel among a device's steps. It waits for the device, fetches its inputs, runs, and
/// queues its outputs' way back.
class HostStep {
 public:
  HostStep(dnn::Kernel kernel, const NodeOperands& operands);

  /// The kernel's, after "cpu: ".
  const std::string& algorithm() const { return algorithm_; }
  int64_t host_bytes() const { return host_bytes_; }

  /// Operands outside `device_memory`, which are constants and dynamic outputs, stay where they
  /// are. `host_memory` has host_bytes(), and is in use until the device has been waited for.
  void run(const dnn::Frame& frame, dnn::Device& device, const DeviceMemory& device_memory,
           std::byte* host_memory);

 private:
  struct Operand {
    size_t index;
    dnn::MemorySpan span;
    int64_t host_offset;
    /// Its span holds parts of other values, which the copy back must not change.
    bool has_gaps;
  };

  Operand place(size_t index, const Layout& layout);

  dnn::Kernel kernel_;
  std::string algorithm_;
  /// The kernel's scratch memory comes first.
  int64_t host_bytes_;
  std::vector<Operand> fetched_;
  std::vector<Operand> returned_;
  std::vector<const void*> inputs_;
  std::vector<void*> outputs_;
};

}  // namespace wrenlite

#pragma once

#include <memory>

#include "dnn/core/kernels.h"
#include "runtime/arena.h"

namespace wrenlite {

struct DeviceOptions;

struct SessionOptions {
  /// The instruction set. The table must outlive the session.
  const dnn::Kernels* kernels = nullptr;
  std::shared_ptr<dnn::ThreadPool> pool = std::make_shared<dnn::ThreadPool>();
  std::shared_ptr<Arena> arena = std::make_shared<Arena>();
  /// Whether plans get passes::optimize_plan(), and loops have their invariants hoisted.
  bool optimize = true;
  /// Set to run on a device, not on the CPU.
  std::shared_ptr<const DeviceOptions> device;
};

/// Returns the memory for an output, at any alignment. It is called once per output and run, as
/// soon as the types are known, and may throw.
using OutputMemory = FunctionRef<void*(size_t index, const TensorType& type)>;

}  // namespace wrenlite

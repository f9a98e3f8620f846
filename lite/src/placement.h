#pragma once

#include <map>
#include <mutex>

#include "graph/graph.h"
#include "lite/src/settings.h"
#include "lite/src/strided_array.h"
#include "runtime/device_options.h"

/// Where a network's memory comes from. The caller's allocator is asked only for memory of the
/// network's own device.
namespace wrenlite {

/// The arenas that networks can share, and the lock that makes those take turns.
class WorkingMemory {
 public:
  explicit WorkingMemory(std::shared_ptr<lite::Allocator> allocator)
      : allocator_(std::move(allocator)) {}

  /// The arena on the device that the settings name.
  std::shared_ptr<Arena> arena(const Settings& settings);

  std::mutex mutex;

 private:
  std::shared_ptr<lite::Allocator> allocator_;
  /// By GPU, where the CPU is -1. Guarded by the mutex.
  std::map<int, std::shared_ptr<Arena>> arenas_;
};

/// The queue that the settings' device and stream ids name. An Error says what is missing.
dnn::Device& gpu_for_runs(const Settings& settings);
/// Null for a network on the CPU.
std::shared_ptr<const DeviceOptions> device_options(const Graph& graph, const Settings& settings,
                                                    WorkingMemory& memory);
/// For an input or output. On a GPU, those on the host are pinned.
StridedArray array_for_port(const TensorType& type, bool is_host, const Settings& settings);

}  // namespace wrenlite

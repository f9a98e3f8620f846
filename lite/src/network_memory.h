#pragma once

#include <map>
#include <mutex>

#include "graph/graph.h"
#include "lite/src/settings.h"
#include "lite/src/strided_array.h"
#include "runtime/device_options.h"
#include "runtime/options.h"

/// Where a network's memory, threads and kernels come from. The caller's allocator is asked only
/// for memory of the network's own device.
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
/// The CPU's table for these settings.
const dnn::Kernels& kernels_for(const Settings& settings);
/// It keeps `earlier_pool`, which may be null, if that has the right size: its threads may be
/// pinned.
SessionOptions session_options(const Graph& graph, const Settings& settings, WorkingMemory& memory,
                               std::shared_ptr<dnn::ThreadPool> earlier_pool);
/// For an input or output. On a GPU, those on the host are pinned.
StridedArray array_for_io(const TensorType& type, bool is_host, const Settings& settings);

}  // namespace wrenlite

#include "dnn/core/process.h"

#include <pthread.h>

#include <algorithm>
#include <fstream>
#include <thread>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/platform.h"

namespace wrenlite::platform {
namespace {

/// The limit that one control group sets, or 0.
using GroupLimit = int64_t (*)(const std::string& folder, bool is_version_2);

int64_t cores_of(const std::string& folder, bool is_version_2) {
  int64_t quota = 0;
  int64_t period = 0;
  if (is_version_2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? ceil_div(quota, period) : 0;
}

int64_t bytes_of(const std::string& folder, bool is_version_2) {
  int64_t bytes = 0;
  std::ifstream(folder + (is_version_2 ? "/memory.max" : "/memory.limit_in_bytes")) >> bytes;
  return bytes;
}

/// The least limit of the process's own control groups and their ancestors, or 0.
int64_t least_limit(const std::string& root, const std::string& controller, GroupLimit limit_of) {
  const ForkDelay delay;  // A stream locks the global locale, if the host has set one.
  int64_t least = 0;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool is_version_2 = controllers.empty();
    const bool is_named =
        (',' + controllers + ',').find(',' + controller + ',') != std::string::npos;
    if (!is_version_2 && !is_named) continue;
    // Each group above limits this one, and a container sees its own group as the top.
    const std::string top = root + "/sys/fs/cgroup/" + (is_version_2 ? "" : controller);
    for (path += '/'; path.find('/') != std::string::npos;) {
      path.resize(path.rfind('/'));
      const int64_t limit = limit_of(top + path, is_version_2);
      if (limit > 0 && (least == 0 || limit < least)) least = limit;
    }
  }
  return least;
}

}  // namespace

int core_quota(const std::string& root) {
  return static_cast<int>(least_limit(root, "cpu", cores_of));
}

int64_t memory_quota(const std::string& root) { return least_limit(root, "memory", bytes_of); }

int usable_cores() {
  const int quota = core_quota();
  return quota > 0 ? std::min(quota, allowed_cores()) : allowed_cores();
}

struct ForkHandlers {
  static inline std::mutex list_mutex;
  static inline ProcessMutex* first = nullptr;
  static inline std::atomic<int> forks = 0;
  /// Rises only under list_mutex.
  static inline std::atomic<int> delays = 0;

  static void unlock_before(const ProcessMutex* end) {
    for (ProcessMutex* each = first; each != end; each = each->next_) each->unlock();
    list_mutex.unlock();
  }

  static void unlock_all() { unlock_before(nullptr); }

  /// Backs off, because other threads may take them in any order.
  static void lock_all() {
    while (true) {
      list_mutex.lock();
      if (delays > 0) {
        list_mutex.unlock();
        std::this_thread::sleep_for(std::chrono::microseconds(100));
        continue;
      }
      ProcessMutex* busy = first;
      while (busy != nullptr && busy->mutex_.try_lock()) busy = busy->next_;
      if (busy == nullptr) return;
      unlock_before(busy);
      const std::lock_guard wait(busy->mutex_);
    }
  }
};

/// On first use would be too late: a fork that has already begun skips handlers that are new. The
/// priority puts this before the static objects of a host that links the static library.
[[gnu::constructor(101)]] static void install_fork_handlers() {
  pthread_atfork(ForkHandlers::lock_all, ForkHandlers::unlock_all, [] {
    ++ForkHandlers::forks;
    ForkHandlers::unlock_all();
  });
}

int fork_count() { return ForkHandlers::forks.load(std::memory_order_relaxed); }

void ForkDelay::begin() {
  const std::lock_guard lock(ForkHandlers::list_mutex);
  ++ForkHandlers::delays;
}

void ForkDelay::end() { --ForkHandlers::delays; }

void ProcessMutex::lock() {
  if (!is_listed_) {
    const std::lock_guard lock(ForkHandlers::list_mutex);
    if (!is_listed_) next_ = std::exchange(ForkHandlers::first, this);
    is_listed_ = true;
  }
  mutex_.lock();
}

}  // namespace wrenlite::platform

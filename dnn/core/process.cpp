#include "dnn/core/process.h"

#include <pthread.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/platform.h"

namespace wrenlite::platform {
namespace {

/// The limit that one control group sets, or 0. Version 2 has both numbers in one file.
int64_t quota_of(const std::string& folder, bool is_version_2) {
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

}  // namespace

int core_quota(const std::string& root) {
  int64_t least = 0;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    // Each group above limits this one, and a container sees its own group as the top.
    const std::string top = root + (is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    for (path += '/'; path.find('/') != std::string::npos;) {
      path.resize(path.rfind('/'));
      const int64_t quota = quota_of(top + path, is_version_2);
      if (quota > 0 && (least == 0 || quota < least)) least = quota;
    }
  }
  return static_cast<int>(least);
}

int usable_cores() {
  const int quota = core_quota();
  return quota > 0 ? std::min(quota, allowed_cores()) : allowed_cores();
}

struct ForkHandlers {
  static inline std::mutex list_mutex;
  static inline ProcessMutex* first = nullptr;
  static inline std::atomic<int> forks = 0;

  static void install() {
    [[maybe_unused]] static const int installed = pthread_atfork(lock_all, unlock_all, [] {
      ++forks;
      unlock_all();
    });
  }

  static void unlock_before(const ProcessMutex* end) {
    for (ProcessMutex* each = first; each != end; each = each->next_) each->unlock();
    list_mutex.unlock();
  }

  static void unlock_all() { unlock_before(nullptr); }

  /// Backs off, because other threads may take them in any order.
  static void lock_all() {
    while (true) {
      list_mutex.lock();
      ProcessMutex* busy = first;
      while (busy != nullptr && busy->mutex_.try_lock()) busy = busy->next_;
      if (busy == nullptr) return;
      unlock_before(busy);
      const std::lock_guard wait(busy->mutex_);
    }
  }
};

int fork_count() {
  ForkHandlers::install();
  return ForkHandlers::forks.load(std::memory_order_relaxed);
}

void ProcessMutex::lock() {
  if (!is_listed_) {
    ForkHandlers::install();
    const std::lock_guard lock(ForkHandlers::list_mutex);
    if (!is_listed_) next_ = std::exchange(ForkHandlers::first, this);
    is_listed_ = true;
  }
  mutex_.lock();
}

}  // namespace wrenlite::platform

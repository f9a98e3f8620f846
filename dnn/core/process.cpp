#include "dnn/core/process.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "dnn/core/platform.h"
#include "dnn/core/platform/host.h"

namespace wrenlite::platform {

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
  at_fork(ForkHandlers::lock_all, ForkHandlers::unlock_all, [] {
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

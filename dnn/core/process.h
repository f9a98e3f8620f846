#pragma once

#include <atomic>
#include <mutex>

/// The process that hosts the library: its share of the processors, and its forks.
namespace wrenlite::platform {

/// The cores that this thread may run on, or fewer if the container's quota is less.
int usable_cores();

/// Changes in the child of a fork, where the threads that were started before it do not exist.
int fork_count();

/// fork() waits for the end of each of these, on any thread. They may nest and exclude nothing, so
/// they suit code that takes locks which are not ours.
class ForkDelay {
 public:
  ForkDelay() { begin(); }
  ~ForkDelay() { end(); }
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;

  static void begin();
  static void end();
};

/// For what the whole process shares, and so never destroyed. fork() waits until it is free, or
/// else the child would inherit it locked by a thread that it lacks.
class ProcessMutex {
 public:
  void lock();
  void unlock() { mutex_.unlock(); }

 private:
  friend struct ForkHandlers;

  std::mutex mutex_;
  std::atomic<bool> is_listed_ = false;
  ProcessMutex* next_ = nullptr;
};

}  // namespace wrenlite::platform

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "dnn/core/function_ref.h"

namespace wrenlite::dnn {

/// The calling thread plus `threads - 1` workers, which spin briefly between jobs and then sleep.
/// Several threads may submit work at once: the workers help one, and the others work alone. Tasks
/// may not submit more. They run under the caller's Budget. If one throws, those that have not
/// begun are skipped, and the caller gets the exception.
class ThreadPool {
 public:
  static constexpr int kMaxThreads = 1024;

  explicit ThreadPool(int threads = 1);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return threads_; }
  /// How many threads are submitting work. One worker rests for each beyond the first, so that the
  /// busy threads number threads(), or the callers if they are more.
  void set_callers(int callers) { callers_.store(callers, std::memory_order_relaxed); }

  /// Calls task(index, thread) for each index in [0, count). Each thread starts on its own
  /// contiguous share, so that consecutive layers find their data in the same cache, and then helps
  /// the others. The caller is thread `threads() - 1`.
  void parallel_for(int64_t count, FunctionRef<void(int64_t index, int thread)> task);

  /// Calls task(begin, end) on ranges that cover [0, count) and, if there are several, hold at
  /// least `grain` items each.
  void parallel_ranges(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> task);

  /// Calls task(thread) exactly once on each thread. No other thread may be submitting work.
  void on_each_thread(FunctionRef<void(int thread)> task);

 private:
  class Team;

  int threads_;
  std::atomic<int> callers_ = 1;
  /// While a caller has the team, platform::fork_count() + 1, so that a forked child finds it free.
  std::atomic<int> team_claim_ = 0;
  std::unique_ptr<Team> team_;
};

}  // namespace wrenlite::dnn

#pragma once

#include <functional>
#include <memory>
#include <thread>

namespace wrenlite {

/// A thread that does one job at a time for others. It starts with the first job, and again
/// with the first in a forked child. Where there are no threads, submit() does the job.
class Worker {
 public:
  /// Jobs may not throw.
  using Job = std::function<void()>;

  Worker();
  /// Finishes the jobs first, unless a job is what destroys the worker.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Call wait() first. With `any_thread`, a waiter that finds the job not yet begun does it
  /// itself, which saves two thread wake-ups when submit() and wait() come back to back.
  void submit(Job job, bool any_thread);
  /// Blocks until no job is left. Called from a job, it returns at once.
  void wait();
  /// Whether a job is submitted and has not begun.
  bool has_queued_job() const;
  /// Whether the caller is a job.
  bool is_current_thread() const;
  /// Whether this process was forked while a job was not done, so that it never will be.
  bool lost_a_job() const;

 private:
  struct State;

  State& state() const;

  // Replaced by the first call after a fork.
  mutable std::shared_ptr<State> state_;
  mutable std::thread thread_;
  mutable bool lost_a_job_ = false;
};

}  // namespace wrenlite

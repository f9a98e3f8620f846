#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <thread>
#include <vector>

#include "dnn/core/error.h"

namespace wrenlite {

/// Ends work that was cancelled or ran out of time. It is no Error, so that code which works around
/// the faults of a model lets it pass.
class Interrupted : public Failure {
 public:
  explicit Interrupted(const std::string& message = "cancelled",
                       ErrorKind kind = ErrorKind::cancelled)
      : Failure(message, kind) {}
};

/// The thread that began a load or a run calls this about ten times a second. Nonzero cancels.
struct InterruptPoll {
  int (*callback)(void* user_data) = nullptr;
  void* user_data = nullptr;
};

/// Replaces a Budget's settings for one load or run. What is 0 or null replaces nothing.
struct RunLimits {
  double timeout = 0;
  InterruptPoll poll;
};

/// The time and memory that a model may use. It applies to whatever a thread does inside a Scope,
/// so graphs and kernels need not pass it around. Any thread may call any method.
class Budget : public std::enable_shared_from_this<Budget> {
 public:
  /// Makes `budget`, which a shared_ptr must own, the calling thread's. Null stands for none.
  class Scope {
   public:
    explicit Scope(Budget* budget);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Budget* outer_;
  };

  Budget() = default;
  /// For one of several concurrent runs. It has its own clock, and the parent's settings and
  /// memory. The parent's cancel() and set_timeout() reach it.
  explicit Budget(std::shared_ptr<Budget> parent);
  ~Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  /// Null outside any Scope.
  static Budget* current();

  /// Begins a load or a run: forgets any cancellation, and starts the clock.
  void restart(const RunLimits& limits = {});
  void cancel();
  /// For the work in progress it counts from now. 0 is no limit.
  void set_timeout(double seconds);
  /// It may be set only while no work is in progress.
  void set_interrupt_poll(InterruptPoll poll) { poll_ = poll; }
  /// Takes the timeout and the memory limit of `other`.
  void copy_settings(const Budget& other);
  void throw_if_interrupted() const {
    if (current_poll_.callback != nullptr) poll_if_due();
    if (deadline_.load(std::memory_order_relaxed) != kNever) [[unlikely]] {
      throw_if_past_deadline();
    }
  }

  /// 0 is the default, which is also the limit on one block outside any Scope.
  void set_memory_limit(int64_t bytes);
  int64_t memory_limit() const;
  /// An Error if this would pass the limit.
  void charge(int64_t bytes);
  void refund(int64_t bytes) { root_->bytes_in_use_ -= bytes; }
  /// Whether charge() has failed since restart().
  bool ran_out_of_memory() const { return ran_out_of_memory_; }

 private:
  using Ticks = std::chrono::steady_clock::rep;
  static constexpr Ticks kNever = std::numeric_limits<Ticks>::max();
  static constexpr Ticks kCancelled = std::numeric_limits<Ticks>::min();

  Ticks deadline_from_now() const;
  void reset_deadline(double timeout);
  void throw_if_past_deadline() const;
  void poll_if_due() const;

  std::shared_ptr<Budget> parent_;
  /// The parent, or else this. Only the root's settings and bytes in use count.
  Budget* root_ = this;
  std::vector<Budget*> children_;
  std::atomic<double> timeout_ = 0;
  InterruptPoll poll_;
  std::atomic<int64_t> memory_limit_ = 0;
  std::atomic<int64_t> bytes_in_use_ = 0;

  // Of the load or run in progress.
  std::atomic<Ticks> deadline_ = kNever;
  std::atomic<double> current_timeout_ = 0;
  std::atomic<bool> ran_out_of_memory_ = false;
  InterruptPoll current_poll_;
  std::thread::id polling_thread_;
  mutable std::chrono::nanoseconds last_poll_{};
};

/// Counts memory that is no Buffer against the thread's Budget, for as long as this lives.
class Charge {
 public:
  explicit Charge(int64_t bytes);
  ~Charge();
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;

 private:
  std::shared_ptr<Budget> budget_;
  int64_t bytes_;
};

/// Throws Interrupted if this thread's work is to end. It costs a few nanoseconds, and belongs in
/// each loop whose time is not bounded by the memory that it touches.
void checkpoint();

/// For a block that the system has refused.
[[noreturn]] void fail_to_allocate(int64_t bytes);

/// An Error if a block of this size could never be had. It comes before work in proportion to that
/// size, and before a standard container is given a size that a model chose.
void require_room_for(int64_t bytes);

}  // namespace wrenlite

#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>
#include <thread>

namespace wrenlite {

/// Ends work that was cancelled or ran out of time. It is no Error, so that code which works around
/// the faults of a model lets it pass.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The time and memory that a network may use. It applies to whatever a thread does inside a Scope,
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

  /// Null outside any Scope.
  static Budget* current();

  /// Begins a load or a run: forgets any cancellation, and starts the clock.
  void restart();
  void cancel();
  /// For the work in progress it counts from now. 0 is no limit.
  void set_timeout(double seconds);
  /// The thread that called restart() asks this about ten times a second, and true cancels. It may
  /// be set only while no work is in progress.
  void set_interrupt_poll(std::function<bool()> poll) { poll_ = std::move(poll); }
  void throw_if_interrupted() const {
    if (poll_) poll_if_due();
    if (deadline_.load(std::memory_order_relaxed) != kNever) [[unlikely]] {
      throw_if_past_deadline();
    }
  }

  /// 0 is the default, which is also the limit on one block outside any Scope.
  void set_memory_limit(int64_t bytes);
  int64_t memory_limit() const;
  /// An Error if this would pass the limit.
  void charge(int64_t bytes);
  void refund(int64_t bytes) { bytes_in_use_ -= bytes; }
  /// Whether charge() has failed since restart().
  bool ran_out_of_memory() const { return ran_out_of_memory_; }

 private:
  using Ticks = std::chrono::steady_clock::rep;
  static constexpr Ticks kNever = std::numeric_limits<Ticks>::max();
  static constexpr Ticks kCancelled = std::numeric_limits<Ticks>::min();

  Ticks deadline_from_now() const;
  void throw_if_past_deadline() const;
  void poll_if_due() const;

  std::atomic<Ticks> deadline_ = kNever;
  std::atomic<double> timeout_ = 0;
  std::atomic<int64_t> memory_limit_ = 0;
  std::atomic<int64_t> bytes_in_use_ = 0;
  std::atomic<bool> ran_out_of_memory_ = false;
  std::function<bool()> poll_;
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

/// An Error if a block of this size could never be had. It comes before work in proportion to that
/// size, and before a standard container is given a size that a model chose.
void require_room_for(int64_t bytes);

}  // namespace wrenlite

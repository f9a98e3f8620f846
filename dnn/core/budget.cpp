#include "dnn/core/budget.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "dnn/core/error.h"
#include "dnn/core/process.h"
#include "dnn/core/reclaimer.h"

namespace wrenlite {
namespace {

using Clock = std::chrono::steady_clock;

thread_local Budget* current_budget = nullptr;
thread_local Reclaimer* current_reclaimer = nullptr;

constexpr std::chrono::milliseconds kPollInterval(100);

/// Right to a few milliseconds, and cheap enough to read between any two tasks.
std::chrono::nanoseconds coarse_time() {
#ifdef CLOCK_MONOTONIC_COARSE
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
#else
  return Clock::now().time_since_epoch();
#endif
}

/// Linux grants more memory than it has, and kills the process that goes on to use it.
int64_t default_memory_limit() {
  static const int64_t limit = [] {
    const int64_t installed = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    const int64_t quota = platform::memory_quota();
    return (quota > 0 ? std::min(installed, quota) : installed) / 10 * 9;
  }();
  return limit;
}

}  // namespace

Reclaimer::Scope::Scope(Reclaimer& reclaimer)
    : current_(current_reclaimer), outer_(std::exchange(current_, &reclaimer)) {}

Reclaimer::Scope::~Scope() { current_ = outer_; }

Budget::Scope::Scope(Budget* budget) : outer_(std::exchange(current_budget, budget)) {}

Budget::Scope::~Scope() { current_budget = outer_; }

Budget* Budget::current() { return current_budget; }

Budget::Ticks Budget::deadline_from_now() const {
  const std::chrono::duration<double> timeout(timeout_);
  constexpr std::chrono::years kAsGoodAsNever(100);
  if (timeout.count() == 0 || timeout > kAsGoodAsNever) return kNever;
  return (Clock::now().time_since_epoch() + std::chrono::ceil<Clock::duration>(timeout)).count();
}

void Budget::restart() {
  deadline_.store(deadline_from_now(), std::memory_order_relaxed);
  ran_out_of_memory_.store(false, std::memory_order_relaxed);
  if (!poll_) return;
  polling_thread_ = std::this_thread::get_id();
  last_poll_ = coarse_time();
}

void Budget::cancel() { deadline_ = kCancelled; }

void Budget::set_timeout(double seconds) {
  require(seconds >= 0, "a timeout cannot be {} seconds", seconds);
  timeout_ = seconds;
  Ticks old = deadline_;
  while (old != kCancelled && !deadline_.compare_exchange_weak(old, deadline_from_now())) {
  }
}

void Budget::throw_if_past_deadline() const {
  const Ticks deadline = deadline_;
  if (deadline == kCancelled) throw Interrupted("cancelled");
  if (Clock::now().time_since_epoch().count() > deadline) {
    throw Interrupted(fmt::format("timed out after {} s", timeout_.load()));
  }
}

void Budget::poll_if_due() const {
  if (std::this_thread::get_id() != polling_thread_) return;
  if (coarse_time() - last_poll_ < kPollInterval) return;
  if (poll_()) throw Interrupted("cancelled");
  last_poll_ = coarse_time();
}

void Budget::set_memory_limit(int64_t bytes) { memory_limit_ = bytes; }

int64_t Budget::memory_limit() const {
  const int64_t limit = memory_limit_;
  return limit > 0 ? limit : default_memory_limit();
}

void Budget::charge(int64_t bytes) {
  const int64_t limit = memory_limit();
  while (bytes > limit - bytes_in_use_ && current_reclaimer && current_reclaimer->reclaim()) {
  }
  int64_t in_use = bytes_in_use_;
  do {
    if (bytes <= limit - in_use) continue;
    ran_out_of_memory_ = true;
    fail("out of memory: {} bytes on top of {} are past the limit of {}", bytes, in_use, limit);
  } while (!bytes_in_use_.compare_exchange_weak(in_use, in_use + bytes));
}

Charge::Charge(int64_t bytes)
    : budget_(current_budget ? current_budget->shared_from_this() : nullptr), bytes_(bytes) {
  budget_ ? budget_->charge(bytes) : require_room_for(bytes);
}

Charge::~Charge() {
  if (budget_) budget_->refund(bytes_);
}

void checkpoint() {
  if (current_budget != nullptr) current_budget->throw_if_interrupted();
}

void require_room_for(int64_t bytes) {
  const int64_t limit = current_budget ? current_budget->memory_limit() : default_memory_limit();
  require(bytes <= limit, "out of memory: {} bytes are past the limit of {}", bytes, limit);
}

}  // namespace wrenlite

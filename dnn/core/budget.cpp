#include "dnn/core/budget.h"

#include <algorithm>
#include <utility>

#include "dnn/core/error.h"
#include "dnn/core/platform.h"
#include "dnn/core/process.h"
#include "dnn/core/reclaimer.h"

namespace wrenlite {
namespace {

using Clock = std::chrono::steady_clock;

thread_local Budget* current_budget = nullptr;
thread_local const Reclaimer::Scope* innermost_reclaimer = nullptr;
/// Guards the children of every Budget.
platform::ProcessMutex children_mutex;

constexpr std::chrono::milliseconds kPollInterval(100);

/// Linux grants more memory than it has, and kills the process that goes on to use it.
int64_t default_memory_limit() {
  static const int64_t limit = platform::usable_memory() / 10 * 9;
  return limit;
}

/// Whatever the limits say, the size of a block must fit a ptrdiff_t.
void require_addressable(int64_t bytes) {
  if (sizeof(ptrdiff_t) < sizeof bytes && bytes > PTRDIFF_MAX) {
    fail_as(ErrorKind::out_of_memory,
            "out of memory: a block of {} bytes is past the 2 GB that a 32-bit system allows",
            bytes);
  }
}

}  // namespace

Reclaimer::Scope::Scope(Reclaimer& reclaimer)
    : reclaimer_(reclaimer),
      innermost_(innermost_reclaimer),
      outer_(std::exchange(innermost_, this)) {}

Reclaimer::Scope::~Scope() { innermost_ = outer_; }

bool Reclaimer::Scope::reclaim_any() {
  const Scope* scope = innermost_reclaimer;
  while (scope != nullptr && !scope->reclaimer_.reclaim()) scope = scope->outer_;
  return scope != nullptr;
}

Budget::Scope::Scope(Budget* budget) : outer_(std::exchange(current_budget, budget)) {}

Budget::Scope::~Scope() { current_budget = outer_; }

[[gnu::cold]] Budget::Budget(std::shared_ptr<Budget> parent)
    : parent_(std::move(parent)), root_(parent_.get()) {
  const std::lock_guard lock(children_mutex);
  parent_->children_.push_back(this);
}

[[gnu::cold]] Budget::~Budget() {
  if (!parent_) return;
  const std::lock_guard lock(children_mutex);
  std::erase(parent_->children_, this);
}

Budget* Budget::current() { return current_budget; }

Budget::Ticks Budget::deadline_from_now() const {
  const std::chrono::duration<double> timeout(current_timeout_);
  constexpr std::chrono::years kAsGoodAsNever(100);
  if (timeout.count() == 0 || timeout > kAsGoodAsNever) return kNever;
  return (Clock::now().time_since_epoch() + std::chrono::ceil<Clock::duration>(timeout)).count();
}

void Budget::restart(const RunLimits& limits) {
  current_timeout_.store(limits.timeout > 0 ? limits.timeout : root_->timeout_.load(),
                         std::memory_order_relaxed);
  deadline_.store(deadline_from_now(), std::memory_order_relaxed);
  ran_out_of_memory_.store(false, std::memory_order_relaxed);
  current_poll_ = limits.poll.callback != nullptr ? limits.poll : root_->poll_;
  if (current_poll_.callback == nullptr) return;
  polling_thread_ = std::this_thread::get_id();
  last_poll_ = platform::coarse_time();
}

void Budget::cancel() {
  deadline_ = kCancelled;
  const std::lock_guard lock(children_mutex);
  for (Budget* child : children_) child->deadline_ = kCancelled;
}

void Budget::set_timeout(double seconds) {
  require(seconds >= 0, "a timeout cannot be {} seconds", seconds);
  timeout_ = seconds;
  reset_deadline(seconds);
  const std::lock_guard lock(children_mutex);
  for (Budget* child : children_) child->reset_deadline(seconds);
}

void Budget::reset_deadline(double timeout) {
  current_timeout_ = timeout;
  Ticks old = deadline_;
  while (old != kCancelled && !deadline_.compare_exchange_weak(old, deadline_from_now())) {
  }
}

void Budget::copy_settings(const Budget& other) {
  timeout_ = other.timeout_.load();
  memory_limit_ = other.memory_limit_.load();
}

void Budget::throw_if_past_deadline() const {
  const Ticks deadline = deadline_;
  if (deadline == kCancelled) throw Interrupted();
  if (Clock::now().time_since_epoch().count() > deadline) {
    throw Interrupted(fmt::format("timed out after {} s", current_timeout_.load()),
                      ErrorKind::timed_out);
  }
}

void Budget::poll_if_due() const {
  if (std::this_thread::get_id() != polling_thread_) return;
  if (platform::coarse_time() - last_poll_ < kPollInterval) return;
  if (current_poll_.callback(current_poll_.user_data) != 0) throw Interrupted();
  last_poll_ = platform::coarse_time();
}

void Budget::set_memory_limit(int64_t bytes) { memory_limit_ = bytes; }

int64_t Budget::memory_limit() const {
  const int64_t limit = root_->memory_limit_;
  return limit > 0 ? limit : default_memory_limit();
}

void Budget::charge(int64_t bytes) {
  require_addressable(bytes);
  const int64_t limit = memory_limit();
  std::atomic<int64_t>& total = root_->bytes_in_use_;
  while (bytes > limit - total && Reclaimer::Scope::reclaim_any()) {
  }
  int64_t in_use = total;
  do {
    if (bytes <= limit - in_use) continue;
    ran_out_of_memory_ = true;
    fail_as(ErrorKind::out_of_memory,
            "out of memory: {} bytes on top of {} are past the limit of {}", bytes, in_use, limit);
  } while (!total.compare_exchange_weak(in_use, in_use + bytes));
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

void fail_to_allocate(int64_t bytes) {
  fail_as(ErrorKind::out_of_memory, "out of memory: could not allocate {} bytes", bytes);
}

void require_room_for(int64_t bytes) {
  require_addressable(bytes);
  const int64_t limit = current_budget ? current_budget->memory_limit() : default_memory_limit();
  if (bytes <= limit) return;
  fail_as(ErrorKind::out_of_memory, "out of memory: {} bytes are past the limit of {}", bytes,
          limit);
}

}  // namespace wrenlite

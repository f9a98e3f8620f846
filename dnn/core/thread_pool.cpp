#include "dnn/core/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "dnn/core/budget.h"
#include "dnn/core/error.h"
#include "dnn/core/platform.h"
#include "dnn/core/process.h"
#include "dnn/core/start_thread.h"

namespace wrenlite::dnn {
namespace {

// Long enough to bridge the gaps between the layers of a run, and far too short to drain a battery.
constexpr std::chrono::microseconds kSpinTime{500};
// More ranges than threads let a fast thread relieve a slow one.
constexpr int64_t kRangesPerThread = 4;

/// Returns false if `ready` stayed false for kSpinTime.
template <class Ready>
bool spin_until(const Ready& ready) {
  std::chrono::steady_clock::time_point deadline;
  for (int round = 0;; ++round) {
    for (int i = 0; i < 64; ++i) {
      if (ready()) return true;
      platform::spin_pause();
    }
    const auto now = std::chrono::steady_clock::now();
    if (round == 0) deadline = now + kSpinTime;
    if (now > deadline) return false;
  }
}

}  // namespace

class ThreadPool::Team {
 public:
  using Task = FunctionRef<void(int64_t, int)>;

  explicit Team(int threads) : shares_(threads) {}

  ~Team() {
    stopping_ = true;
    helpers_ = kMaxThreads;
    open_job();
    for (std::thread& worker : workers_) worker.join();
  }

  /// Apart from the constructor, so that the destructor joins those that started if one cannot.
  static std::unique_ptr<Team> start(int threads) {
    auto team = std::make_unique<Team>(threads);
    team->workers_.reserve(threads);  // To lose a running thread would end the process.
    for (int thread = 0; thread < team->caller(); ++thread) {
      team->workers_.push_back(start_thread([self = team.get(), thread] { self->serve(thread); }));
    }
    return team;
  }

  /// An inherited team cannot be destroyed: that would wait for its workers, and for their locks.
  static void abandon(std::unique_ptr<Team>& team) { [[maybe_unused]] Team* lost = team.release(); }

  static Team& revived(std::unique_ptr<Team>& team) {
    if (team->is_inherited()) {
      std::unique_ptr<Team> fresh = start(static_cast<int>(team->shares_.size()));
      abandon(team);
      team = std::move(fresh);
    }
    return *team;
  }

  /// Whether the workers stayed behind in the process that this one was forked from.
  bool is_inherited() const { return fork_count_ != platform::fork_count(); }

  /// Only the first `helpers` workers join.
  void run(int64_t count, const Task& task, bool steal, int helpers) {
    const int64_t threads = std::ssize(shares_);
    for (int64_t thread = 0; thread < threads; ++thread) {
      shares_[thread].next.store(count * thread / threads, std::memory_order_relaxed);
      shares_[thread].end = count * (thread + 1) / threads;
    }
    task_ = &task;
    steal_ = steal;
    helpers_.store(helpers, std::memory_order_relaxed);
    budget_ = Budget::current();
    denormals_ = platform::denormals();
    open_job();
    work(caller());
    if (!steal) wait_until([&] { return std::all_of(shares_.begin(), shares_.end(), is_taken); });
    // A worker that has not joined by now is not waited for: it may be asleep, or have no core.
    state_.fetch_and(~kOpen);
    wait_until([&] { return (state_.load() & kJoinedMask) == 0; });
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  // state_ holds the job's number, whether it can still be joined, and the workers inside it.
  static constexpr uint64_t kJoinedMask = 0xffff;
  static constexpr uint64_t kOpen = uint64_t{1} << 16;
  static constexpr int kJobShift = 17;

  struct alignas(64) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  static bool is_taken(const Share& share) { return share.next.load() >= share.end; }

  template <class Ready>
  static void wait_until(const Ready& ready) {
    if (spin_until(ready)) return;
    while (!ready()) std::this_thread::yield();
  }

  int caller() const { return static_cast<int>(shares_.size()) - 1; }

  void open_job() {
    state_.fetch_add(uint64_t{1} << kJobShift | kOpen);
    if (sleepers_.load() > 0) {
      const std::lock_guard lock(mutex_);
      wake_.notify_all();
    }
  }

  void work(int thread) try {
    const Budget::Scope scope(budget_);
    for (size_t i = 0; i < (steal_ ? shares_.size() : 1); ++i) {
      Share& share = shares_[(thread + i) % shares_.size()];
      while (!is_taken(share)) {
        const int64_t index = share.next.fetch_add(1);
        if (index >= share.end) break;
        if (budget_ != nullptr) budget_->throw_if_interrupted();
        (*task_)(index, thread);
      }
    }
  } catch (...) {
    for (Share& share : shares_) share.next = share.end;
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = std::current_exception();
  }

  void serve(int thread) {
    const platform::FloatMode float_mode;
    for (uint64_t seen = 0;;) {
      const auto has_news = [&] { return state_.load() >> kJobShift != seen && thread < helpers_; };
      if (!spin_until(has_news)) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, has_news);
        --sleepers_;
      }
      uint64_t state = state_.load();
      if (stopping_) return;
      while ((state & kOpen) != 0 && !state_.compare_exchange_weak(state, state + 1)) {
      }
      seen = state >> kJobShift;
      if ((state & kOpen) == 0) continue;
      // The job that the destructor opens has no task.
      if (stopping_) return;
      platform::set_denormals(denormals_);
      work(thread);
      state_.fetch_sub(1);
    }
  }

  alignas(64) std::atomic<uint64_t> state_ = 0;
  std::atomic<int> helpers_ = 0;
  const Task* task_ = nullptr;
  Budget* budget_ = nullptr;
  std::exception_ptr error_;
  bool steal_ = true;
  platform::Denormals denormals_ = platform::Denormals::kept;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> sleepers_ = 0;
  alignas(64) std::vector<Share> shares_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
  int fork_count_ = platform::fork_count();
};

ThreadPool::ThreadPool(int threads) : threads_(threads) {
  require(threads >= 1 && threads <= kMaxThreads, "the thread count must be from 1 to {}, not {}",
          kMaxThreads, threads);
  if (threads > 1) team_ = Team::start(threads);
}

ThreadPool::~ThreadPool() {
  if (team_ && team_->is_inherited()) Team::abandon(team_);
}

void ThreadPool::parallel_for(int64_t count, FunctionRef<void(int64_t, int)> task) {
  const int helpers = threads_ - std::max(callers_.load(std::memory_order_relaxed), 1);
  if (helpers > 0 && count > 1) {
    const int claim = platform::fork_count() + 1;
    if (team_claim_.exchange(claim, std::memory_order_acquire) != claim) {
      const auto release = [](std::atomic<int>* held) {
        held->store(0, std::memory_order_release);
      };
      const std::unique_ptr<std::atomic<int>, decltype(release)> held(&team_claim_);
      return Team::revived(team_).run(count, task, true, helpers);
    }
  }
  for (int64_t index = 0; index < count; ++index) {
    if (index > 0) checkpoint();
    task(index, threads_ - 1);
  }
}

void ThreadPool::parallel_ranges(int64_t count, int64_t grain,
                                 FunctionRef<void(int64_t, int64_t)> task) {
  if (threads_ == 1 || count < 2 * grain) return task(0, count);
  int64_t ranges = std::min(count / std::max<int64_t>(grain, 1), threads_ * kRangesPerThread);
  if (ranges > threads_) ranges -= ranges % threads_;
  parallel_for(ranges, [&](int64_t i, int) { task(count * i / ranges, count * (i + 1) / ranges); });
}

void ThreadPool::on_each_thread(FunctionRef<void(int)> task) {
  if (!team_) return task(0);
  const auto own_index = [&](int64_t, int thread) { task(thread); };
  Team::revived(team_).run(threads_, own_index, false, threads_);
}

}  // namespace wrenlite::dnn

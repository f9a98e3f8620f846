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

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Long enough to bridge the gaps between the layers of a run, and far too short to drain a battery.
constexpr Clock::duration kSpinTime = 500us;
// How often a waiting caller asks whether its workers are still running.
constexpr Clock::duration kWatchTime = 20us;
// More ranges than threads let a fast thread relieve a slow one.
constexpr int64_t kRangesPerThread = 4;

/// Returns false if `ready` stayed false for that long.
template <class Ready>
bool spin_until(const Ready& ready, Clock::duration time) {
  Clock::time_point deadline;
  for (int round = 0;; ++round) {
    for (int i = 0; i < 64; ++i) {
      if (ready()) return true;
      platform::spin_pause();
    }
    const auto now = Clock::now();
    if (round == 0) deadline = now + time;
    if (now > deadline) return false;
  }
}

/// The time that a worker has saved its callers, less the time that they have waited for it. One on
/// a slow or crowded core can fall into debt, and then stays out of the way for a while.
class Usefulness {
 public:
  /// Returns for how long to rest.
  Clock::duration add(Clock::duration saved) {
    balance_ = std::min(balance_ + saved, kMostCredit);
    if (balance_ > -kMostDebt) return {};
    return std::min(-std::exchange(balance_, {}) * kRestPerDebt, kLongestRest);
  }

 private:
  // A worker that is useful on the whole outlasts a rare stall.
  static constexpr Clock::duration kMostCredit = 20ms;
  static constexpr Clock::duration kMostDebt = 1ms;
  // So trying again costs about 3% of the time.
  static constexpr int kRestPerDebt = 32;
  static constexpr Clock::duration kLongestRest = 500ms;

  Clock::duration balance_ = kMostCredit / 4;
};

}  // namespace

class ThreadPool::Team {
 public:
  using Task = FunctionRef<void(int64_t, int)>;

  explicit Team(int threads) : shares_(threads), workers_(threads - 1) {}

  ~Team() {
    stopping_ = true;
    helpers_ = kMaxThreads;
    open_job();
    for (Worker& worker : workers_) {
      if (worker.thread.joinable()) worker.thread.join();
    }
  }

  /// Apart from the constructor, so that the destructor joins those that started if one cannot.
  static std::unique_ptr<Team> start(int threads) {
    auto team = std::make_unique<Team>(threads);
    for (int thread = 0; thread < team->caller(); ++thread) {
      team->workers_[thread].thread =
          start_thread([self = team.get(), thread] { self->serve(thread); });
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
    task_ = task;
    steal_ = steal;
    helpers_.store(helpers, std::memory_order_relaxed);
    budget_ = Budget::current();
    denormals_ = platform::denormals();
    caller_core_.store(steal ? platform::current_core() : -1, std::memory_order_relaxed);
    open_job();
    const Clock::time_point start = Clock::now();
    const int64_t done = work(caller());
    while (!steal && !std::all_of(shares_.begin(), shares_.end(), is_taken))
      std::this_thread::yield();
    note_finish(start, Clock::now(), done);
    // A worker that has not joined by now is not waited for: it may be asleep, or have no core.
    if ((state_.fetch_and(~kOpen) & kJoinedMask) != 0) wait_for_workers();
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  // state_ holds the job's number, whether it can still be joined, and the workers inside it.
  static constexpr uint64_t kJoinedMask = 0xffff;
  static constexpr uint64_t kOpen = uint64_t{1} << 16;
  static constexpr int kJobShift = 17;

  static constexpr auto kNoTask = [](int64_t, int) {};

  struct alignas(64) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  struct alignas(64) Worker {
    /// Runs a function that moves the thread, unless another is doing so: each restores the
    /// affinity that it found.
    bool move(FunctionRef<bool()> mover) {
      if (is_moving.exchange(true)) return false;
      const bool has_moved = mover();
      is_moving = false;
      return has_moved;
    }

    std::thread thread;
    std::atomic<bool> is_in_job = false;
    std::atomic<bool> is_moving = false;
  };

  static bool is_taken(const Share& share) { return share.next.load() >= share.end; }

  int caller() const { return static_cast<int>(shares_.size()) - 1; }

  void open_job() {
    state_.fetch_add(uint64_t{1} << kJobShift | kOpen);
    if (sleepers_.load() > 0) {
      const std::lock_guard lock(mutex_);
      wake_.notify_all();
    }
  }

  /// A worker that loses its core in the middle of a task would keep everyone waiting for another
  /// program's time slice, which is milliseconds. So the caller lends it its own core.
  void wait_for_workers() {
    const auto have_left = [&] { return (state_.load() & kJoinedMask) == 0; };
    for (size_t i = 0; !spin_until(have_left, kWatchTime); i = (i + 1) % workers_.size()) {
      while (!workers_[i].is_in_job && i + 1 < workers_.size()) ++i;
      Worker& worker = workers_[i];
      const int64_t time = platform::running_time(worker.thread);
      if (spin_until(have_left, kWatchTime)) return;
      if (platform::running_time(worker.thread) != time) continue;
      // The tasks of on_each_thread() may be setting their affinity.
      if (time < 0 || !worker.is_in_job || !steal_) {
        std::this_thread::yield();
        continue;
      }
      worker.move([&] { return platform::move_to_core(worker.thread, platform::current_core()); });
      std::unique_lock lock(mutex_);
      has_lent_core_ = true;
      left_.wait(lock, [&] { return !worker.is_in_job; });
      has_lent_core_ = false;
    }
  }

  /// Returns how many tasks it has done.
  int64_t work(int thread) try {
    int64_t done = 0;
    const Budget::Scope scope(budget_);
    for (size_t i = 0; i < (steal_ ? shares_.size() : 1); ++i) {
      Share& share = shares_[(thread + i) % shares_.size()];
      // A look before taking would cost one more exchange of the cache line.
      while (i == 0 || !is_taken(share)) {
        const int64_t index = share.next.fetch_add(1);
        if (index >= share.end) break;
        if (budget_ != nullptr) budget_->throw_if_interrupted();
        task_(index, thread);
        ++done;
      }
    }
    return done;
  } catch (...) {
    for (Share& share : shares_) share.next = share.end;
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = std::current_exception();
    return 0;
  }

  void note_finish(Clock::time_point start, Clock::time_point end, int64_t tasks) {
    last_finish_.store(end, std::memory_order_relaxed);
    task_time_.store((end - start) / std::max<int64_t>(tasks, 1), std::memory_order_relaxed);
  }

  /// Works in the job that the worker has joined, and leaves it. Returns the time that this saved:
  /// for the last to finish, what another would have taken over its tasks, less the wait for it.
  Clock::duration help(int thread) {
    platform::set_denormals(denormals_);
    const Clock::time_point start = Clock::now();
    const int64_t done = work(thread);
    const Clock::time_point end = Clock::now();
    Clock::duration saved = end - start;
    const bool is_last = (state_.load() & (kOpen | kJoinedMask)) == 1;
    if (steal_ && is_last) {
      saved = done * task_time_.load() - std::max(end - last_finish_.load(), {});
    } else if (done > 0) {
      note_finish(start, end, done);
    }
    workers_[thread].is_in_job = false;
    state_.fetch_sub(1);
    if (has_lent_core_) {
      const std::lock_guard lock(mutex_);
      left_.notify_one();
    }
    return saved;
  }

  /// In naps, because on_each_thread() and the destructor need every worker.
  void rest(Clock::duration time) const {
    constexpr Clock::duration kNap = 2ms;
    if (time <= 0ms) return;
    // By the clock, because on Windows the shortest sleep can be 16 ms.
    const Clock::time_point end = Clock::now() + time;
    for (; time > 0ms && helpers_ < std::ssize(shares_); time = end - Clock::now())
      std::this_thread::sleep_for(std::min(time, kNap));
  }

  /// On the caller's core a worker only takes its time. False if it is there, and must stay.
  bool step_aside(int thread) {
    const int core = caller_core_.load(std::memory_order_relaxed);
    return core < 0 || platform::current_core() != core ||
           workers_[thread].move([&] { return platform::leave_core(core); });
  }

  void serve(int thread) {
    const platform::FloatMode float_mode;
    platform::prefer_fast_cores(static_cast<int>(shares_.size()));
    Usefulness usefulness;
    for (uint64_t seen = 0;;) {
      const auto has_news = [&] { return state_.load() >> kJobShift != seen && thread < helpers_; };
      if (!spin_until(has_news, kSpinTime)) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, has_news);
        --sleepers_;
      }
      __builtin_prefetch(&shares_[thread], 1);
      if (!step_aside(thread)) rest(kSpinTime);
      uint64_t state = state_.load();
      if (stopping_) return;
      while ((state & kOpen) != 0 && !state_.compare_exchange_weak(state, state + 1)) {
      }
      seen = state >> kJobShift;
      if ((state & kOpen) == 0) continue;
      // The job that the destructor opens has no task.
      if (stopping_) return;
      workers_[thread].is_in_job = true;
      rest(usefulness.add(help(thread)));
      if (!step_aside(thread)) rest(kSpinTime);
    }
  }

  // What a worker reads for each job shares one cache line.
  alignas(64) std::atomic<uint64_t> state_ = 0;
  Task task_ = kNoTask;
  Budget* budget_ = nullptr;
  /// When a thread last ran out of tasks, and how long each of its own had taken.
  std::atomic<Clock::time_point> last_finish_;
  std::atomic<Clock::duration> task_time_;
  std::atomic<int> helpers_ = 0;
  std::atomic<int> caller_core_ = -1;
  std::atomic<int> sleepers_ = 0;
  bool steal_ = true;
  platform::Denormals denormals_ = platform::Denormals::kept;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> has_lent_core_ = false;
  alignas(64) std::vector<Share> shares_;
  std::vector<Worker> workers_;
  alignas(64) std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable left_;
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

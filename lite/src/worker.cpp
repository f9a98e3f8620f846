#include "lite/src/worker.h"

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "dnn/core/error.h"
#include "dnn/core/platform.h"
#include "dnn/core/process.h"
#include "dnn/core/start_thread.h"

namespace wrenlite {

struct Worker::State {
  std::mutex mutex;
  std::condition_variable has_work;
  std::condition_variable job_done;
  Job queued;
  bool any_thread = false;
  /// The thread that is doing a job, if any.
  std::thread::id busy;
  bool stopping = false;
  /// Set before the thread starts.
  std::optional<int> fork_count;

  bool is_busy() const { return busy != std::thread::id(); }

  void do_queued_job(std::unique_lock<std::mutex>& lock) {
    Job job = std::exchange(queued, nullptr);
    busy = std::this_thread::get_id();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    busy = {};
    job_done.notify_all();
    if (queued) has_work.notify_one();
  }

  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      has_work.wait(lock, [&] { return stopping || (queued && !is_busy()); });
      if (stopping) return;
      do_queued_job(lock);
    }
  }
};

Worker::Worker() : state_(std::make_shared<State>()) {}

Worker::State& Worker::state() const {
  if (state_->fork_count && *state_->fork_count != platform::fork_count()) {
    // The parent's thread can be neither joined nor detached, and keeps its state from being freed.
    lost_a_job_ = state_->queued || state_->is_busy();
    state_ = std::make_shared<State>();
    std::construct_at(&thread_);
  }
  return *state_;
}

bool Worker::lost_a_job() const {
  state();
  return lost_a_job_;
}

Worker::~Worker() {
  wait();
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(state_->mutex);
    state_->stopping = true;
  }
  state_->has_work.notify_one();
  if (thread_.get_id() == std::this_thread::get_id()) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

void Worker::submit(Job job, bool any_thread) {
  if (!platform::has_threads()) {
    // A copy, because a job may destroy the worker.
    const std::shared_ptr state = state_;
    std::unique_lock lock(state->mutex);
    require(!state->queued, "a run is already waiting to start");
    state->queued = std::move(job);
    while (state->queued && !state->is_busy()) state->do_queued_job(lock);
    return;
  }
  {
    const std::lock_guard lock(state().mutex);
    require(!state_->queued, "a run is already waiting to start");
    if (!thread_.joinable()) {
      state_->fork_count = platform::fork_count();
      thread_ = start_thread([state = state_] { state->serve(); });
    }
    state_->queued = std::move(job);
    state_->any_thread = any_thread;
  }
  state_->has_work.notify_one();
}

void Worker::wait() {
  State& state = this->state();
  std::unique_lock lock(state.mutex);
  if (state.busy == std::this_thread::get_id()) return;
  if (state.queued && state.any_thread && !state.is_busy()) state.do_queued_job(lock);
  state.job_done.wait(lock, [&] { return !state.queued && !state.is_busy(); });
}

bool Worker::is_current_thread() const {
  const std::lock_guard lock(state().mutex);
  return state_->busy == std::this_thread::get_id();
}

bool Worker::has_queued_job() const {
  const std::lock_guard lock(state().mutex);
  return state_->queued != nullptr;
}

}  // namespace wrenlite

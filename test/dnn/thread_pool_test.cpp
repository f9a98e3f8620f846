#include "dnn/core/thread_pool.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <catch2/catch.hpp>
#include <set>
#include <thread>

#include "dnn/core/platform.h"

namespace wrenlite::dnn {
namespace {

TEST_CASE("every task runs exactly once, whether the workers are spinning or asleep") {
  ThreadPool pool(GENERATE(1, 2, 5));
  for (int64_t count = 0; count < 300; ++count) {
    if (count % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    std::vector<std::atomic<int>> runs(count);
    pool.parallel_for(count, [&](int64_t index, int) { ++runs[index]; });
    pool.parallel_ranges(count, 7, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) ++runs[index];
    });
    REQUIRE(std::count(runs.begin(), runs.end(), 2) == count);
  }
}

TEST_CASE("on_each_thread reaches distinct threads, of which the caller is the last") {
  ThreadPool pool(4);
  std::vector<std::thread::id> ids(4);
  pool.on_each_thread([&](int thread) { ids[thread] = std::this_thread::get_id(); });

  CHECK(std::set(ids.begin(), ids.end()).size() == 4);
  CHECK(ids.back() == std::this_thread::get_id());
}

/// The first worker takes far longer over a task than the caller, and has no core meanwhile.
void run_with_a_stalling_worker(ThreadPool& pool) {
  std::atomic<int> begun = 0;
  std::atomic<int> ended = 0;
  pool.parallel_for(2, [&](int64_t, int thread) {
    ++begun;
    if (thread == 0) std::this_thread::sleep_for(std::chrono::milliseconds(8));
    for (int turn = 0; turn < 1000 && begun < 2; ++turn) std::this_thread::yield();
    ++ended;
  });
  REQUIRE(ended == 2);
}

TEST_CASE("a worker that stalls is waited for, keeps its affinity, and can be called from rest") {
  ThreadPool pool(2);
  for (int round = 0; round < 20; ++round) {
    run_with_a_stalling_worker(pool);
    std::array<int, 2> cores{};
    pool.on_each_thread([&](int thread) { cores.at(thread) = platform::allowed_cores(); });
    REQUIRE(cores[0] == cores[1]);
  }
  run_with_a_stalling_worker(pool);
}

}  // namespace
}  // namespace wrenlite::dnn

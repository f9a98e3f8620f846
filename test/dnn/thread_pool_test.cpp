#include "dnn/core/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <catch2/catch.hpp>
#include <set>
#include <thread>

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

}  // namespace
}  // namespace wrenlite::dnn

#include "dnn/core/process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "dnn/core/platform/sysfs.h"

namespace wrenlite::platform {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

/// What `read` makes of a root in which `folder` has these files.
template <class Read>
auto read_with(const std::string& folder, const Files& files, const Read& read) {
  const fs::path root = fs::temp_directory_path() / ("wrenlite-" + std::to_string(getpid()));
  for (const auto& [name, text] : files) {
    const fs::path path = (root / folder / name).lexically_normal();
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  auto result = read(root.string());
  fs::remove_all(root);
  return result;
}

template <auto read_quota = sysfs::core_quota>
int64_t quota_with(const std::string& groups, Files files) {
  files["../../../proc/self/cgroup"] = groups;
  return read_with("sys/fs/cgroup", files, read_quota);
}

std::vector<int> little_cores_among(const std::vector<int>& cores,
                                    const std::vector<int>& capacities) {
  Files files;
  for (size_t core = 0; core < capacities.size(); ++core)
    files["cpu" + std::to_string(core) + "/cpu_capacity"] = std::to_string(capacities[core]);
  return read_with("sys/devices/system/cpu", files,
                   [&](const std::string& root) { return sysfs::little_cores(cores, root); });
}

TEST_CASE("little cores are the slowest kind, if it is much slower than the fastest") {
  CHECK(little_cores_among({0, 1, 2, 3}, {400, 400, 1024, 1024}) == std::vector{0, 1});
  CHECK(little_cores_among({0, 1, 2, 3}, {160, 498, 498, 1024}) == std::vector{0});
  CHECK(little_cores_among({1, 3}, {1024, 300, 300, 1024}) == std::vector{1});
  CHECK(little_cores_among({0, 1}, {400, 400, 1024, 1024}).empty());
  CHECK(little_cores_among({0, 1, 2}, {765, 765, 1024}).empty());
  CHECK(little_cores_among({0, 1}, {}).empty());
}

TEST_CASE("the caches are the first core's, other than that for instructions") {
  Files files;
  for (int index = 0; const auto& [level, type, size] :
                      std::vector<std::array<std::string, 3>>{{"1", "Data", "48K"},
                                                              {"1", "Instruction", "32K"},
                                                              {"2", "Unified", "1024K"},
                                                              {"3", "Unified", "32768K"}}) {
    const std::string cache = "index" + std::to_string(index++);
    files.insert({{cache + "/level", level}, {cache + "/type", type}, {cache + "/size", size}});
  }
  const CacheSizes sizes =
      read_with("sys/devices/system/cpu/cpu0/cache", files, [](const std::string& root) {
        CacheSizes found;
        sysfs::read_cache_sizes(found, root);
        return found;
      });
  CHECK(sizes.level1 == 48 << 10);
  CHECK(sizes.level2 == 1 << 20);
  CHECK(sizes.last_level == 32 << 20);
}

TEST_CASE("the quota is the least that the process's groups allow, rounded up") {
  CHECK(quota_with("0::/", {{"cpu.max", "250000 100000"}}) == 3);
  CHECK(quota_with("0::/", {{"cpu.max", "10000 100000"}}) == 1);
  CHECK(quota_with("0::/", {{"cpu.max", "max 100000"}}) == 0);
  CHECK(quota_with("", {}) == 0);
  CHECK(quota_with("0::/a/b", {{"a/b/cpu.max", "800 100"}, {"a/cpu.max", "400 100"}}) == 4);
  CHECK(quota_with("0::/a/b", {{"a/b/cpu.max", "200 100"}, {"a/cpu.max", "max 100"}}) == 2);
  CHECK(quota_with("0::/a", {{"other/cpu.max", "100 100"}}) == 0);
}

TEST_CASE("version 1 of control groups has a quota too") {
  const std::string groups = "5:cpuset:/\n4:cpu,cpuacct:/docker/unseen\n3:memory:/";
  const auto with = [&](const char* quota) {
    return quota_with(groups, {{"cpu/cpu.cfs_quota_us", quota}, {"cpu/cpu.cfs_period_us", "100"}});
  };
  CHECK(with("600") == 6);
  CHECK(with("-1") == 0);
}

TEST_CASE("the memory quota is the least that the process's groups allow, in either version") {
  const auto with = quota_with<sysfs::memory_quota>;
  CHECK(with("0::/", {{"memory.max", "8589934592"}}) == int64_t{8} << 30);
  CHECK(with("0::/a/b", {{"a/b/memory.max", "4096"}, {"a/memory.max", "max"}}) == 4096);
  CHECK(with("0::/a/b", {{"a/b/memory.max", "8192"}, {"a/memory.max", "4096"}}) == 4096);
  CHECK(with("0::/a", {{"a/memory.max", "max"}, {"other/memory.max", "4096"}}) == 0);
  CHECK(with("4:memory:/a/b\n3:cpu:/c\n0::/",
             {{"memory/memory.limit_in_bytes", "9223372036854771712"},
              {"memory/a/memory.limit_in_bytes", "8192"},
              {"memory/c/memory.limit_in_bytes", "4096"}}) == 8192);
  CHECK(with("4:memory:/docker/unseen", {{"memory/memory.limit_in_bytes", "4096"}}) == 4096);
}

TEST_CASE("a forked child finds the process's mutexes free") {
  static ProcessMutex mutex;
  std::atomic<bool> is_held = false;
  std::thread holder([&] {
    const std::lock_guard lock(mutex);
    is_held = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  });
  while (!is_held) std::this_thread::yield();
  const int forks = fork_count();
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    mutex.lock();
    _exit(fork_count() == forks ? 1 : 0);
  }
  holder.join();
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(fork_count() == forks);
}

}  // namespace
}  // namespace wrenlite::platform

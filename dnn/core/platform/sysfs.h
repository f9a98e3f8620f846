#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dnn/core/platform.h"

/// What Linux says in /proc and /sys, for posix.cpp. `root` is where those two are.
namespace wrenlite::platform::sysfs {

/// What the process's control groups allow it: cores, rounded up, and bytes. 0 for no limit.
int core_quota(const std::string& root = "");
int64_t memory_quota(const std::string& root = "");

/// Records the first core's caches. sysconf() says nothing on ARM, and on AMD's processors sums the
/// last level over all chiplets.
void read_cache_sizes(CacheSizes& sizes, const std::string& root = "");

/// Those of `cores` that are a big.LITTLE processor's little ones.
std::vector<int> little_cores(std::span<const int> cores, const std::string& root = "");

/// The value on the file's first line that reads "KEY: VALUE", or "".
std::string find_field(const std::string& path, std::string_view key);

}  // namespace wrenlite::platform::sysfs

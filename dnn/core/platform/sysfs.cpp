#include "dnn/core/platform/sysfs.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace wrenlite::platform::sysfs {
namespace {

/// Or "". Not through a stream, which could leave the global locale locked in a forked child.
std::string read_text(const std::string& path) {
  std::string text;
  std::array<char, 1024> block;
  ssize_t bytes = 0;
  const auto close_file = [](const int* file) { close(*file); };
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  const std::unique_ptr<const int, decltype(close_file)> closer(&file);
  while ((bytes = read(file, block.data(), block.size())) > 0) text.append(block.data(), bytes);
  return text;
}

/// 0 if the text starts with no number, as "max" does.
int64_t number_in(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }

int64_t read_number(const std::string& path) { return number_in(read_text(path)); }

/// Removes and returns the text before the first separator.
std::string take_until(std::string& text, char separator) {
  std::string first = text.substr(0, text.find(separator));
  text.erase(0, first.size() + 1);
  return first;
}

/// The limit that one control group sets, or 0.
using GroupLimit = int64_t (*)(const std::string& folder, bool is_version_2);

int64_t cores_of(const std::string& folder, bool is_version_2) {
  std::string text = read_text(folder + (is_version_2 ? "/cpu.max" : "/cpu.cfs_quota_us"));
  const int64_t quota = number_in(take_until(text, ' '));
  const int64_t period = number_in(is_version_2 ? text : read_text(folder + "/cpu.cfs_period_us"));
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

int64_t bytes_of(const std::string& folder, bool is_version_2) {
  return read_number(folder + (is_version_2 ? "/memory.max" : "/memory.limit_in_bytes"));
}

/// The least limit of the process's own control groups and their ancestors, or 0.
int64_t least_limit(const std::string& root, const std::string& controller, GroupLimit limit_of) {
  int64_t least = 0;
  for (std::string groups = read_text(root + "/proc/self/cgroup"); !groups.empty();) {
    take_until(groups, ':');
    const std::string controllers = take_until(groups, ':');
    std::string path = take_until(groups, '\n');
    const bool is_version_2 = controllers.empty();
    const bool is_named =
        (',' + controllers + ',').find(',' + controller + ',') != std::string::npos;
    if (!is_version_2 && !is_named) continue;
    // Each group above limits this one, and a container sees its own group as the top.
    const std::string top = root + "/sys/fs/cgroup/" + (is_version_2 ? "" : controller);
    for (path += '/'; path.find('/') != std::string::npos;) {
      path.resize(path.rfind('/'));
      const int64_t limit = limit_of(top + path, is_version_2);
      if (limit > 0 && (least == 0 || limit < least)) least = limit;
    }
  }
  return least;
}

}  // namespace

int core_quota(const std::string& root) {
  return static_cast<int>(least_limit(root, "cpu", cores_of));
}

int64_t memory_quota(const std::string& root) { return least_limit(root, "memory", bytes_of); }

void read_cache_sizes(CacheSizes& sizes, const std::string& root) {
  for (char index = '0'; index <= '9'; ++index) {
    const std::string cache = root + "/sys/devices/system/cpu/cpu0/cache/index" + index;
    const int64_t level = read_number(cache + "/level");
    if (level == 0) break;
    if (read_text(cache + "/type")[0] != 'I')
      sizes.record(level, read_number(cache + "/size") << 10);
  }
}

std::vector<int> little_cores(std::span<const int> cores, const std::string& root) {
  std::vector<int64_t> capacities;
  for (const int core : cores) {
    capacities.push_back(
        read_number(root + "/sys/devices/system/cpu/cpu" + std::to_string(core) + "/cpu_capacity"));
  }
  // Only the slowest kind can be little, and not if it is merely a big core with a lower clock.
  const auto [least, most] = std::minmax_element(capacities.begin(), capacities.end());
  std::vector<int> little;
  for (size_t i = 0; i < cores.size(); ++i) {
    if (capacities[i] == *least && *least > 0 && *least < *most * 3 / 5) little.push_back(cores[i]);
  }
  return little;
}

std::string find_field(const std::string& path, std::string_view key) {
  for (std::string text = read_text(path); !text.empty();) {
    std::string line = take_until(text, '\n');
    if (line.starts_with(key)) return line.erase(0, line.find_first_not_of(": \t", key.size()));
  }
  return {};
}

}  // namespace wrenlite::platform::sysfs

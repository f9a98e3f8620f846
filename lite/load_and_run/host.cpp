#include "lite/load_and_run/host.h"

#include <cstdlib>
#include <fstream>

namespace wrenlite::tool {
namespace {

/// The value on the first line that reads "KEY: VALUE", or "".
std::string find_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.erase(0, line.find_first_not_of(": \t", key.size()));
  }
  return {};
}

}  // namespace

// Not getrusage(), whose figure starts from that of the program which launched this one.
int64_t peak_memory_bytes() {
  return 1024 * std::strtoll(find_field("/proc/self/status", "VmHWM").c_str(), nullptr, 10);
}

std::string processor_name() {
  const std::string name = find_field("/proc/cpuinfo", "model name");
  return name.empty() ? "CPU" : name;
}

}  // namespace wrenlite::tool

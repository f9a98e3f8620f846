#include "lite/src/files.h"

#include <cerrno>
#include <filesystem>

#include "dnn/core/error.h"

namespace wrenlite {

std::string last_system_error() { return std::generic_category().message(errno); }

bool has_contents(const std::string& path) {
  std::error_code error;
  return std::filesystem::file_size(platform::to_path(path), error) > 0 && !error;
}

void make_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(platform::to_path(folder), error);
  require(!error, "cannot make the folder '{}': {}", folder, error.message());
}

void write_file(const std::string& path, Bytes contents) {
  formats::replace_file(path, {&contents, 1});
}

}  // namespace wrenlite

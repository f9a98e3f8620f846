#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>

namespace wrenlite::test {

/// An empty folder, for as long as this lives.
struct Folder {
  Folder() { std::filesystem::create_directory(path); }
  ~Folder() { std::filesystem::remove_all(path); }
  auto size() const { return std::distance(std::filesystem::directory_iterator(path), {}); }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("wrenlite-test-" + std::to_string(getpid()));
};

}  // namespace wrenlite::test

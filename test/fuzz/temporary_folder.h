#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace wrenlite::fuzz {

struct TemporaryFolder {
  TemporaryFolder() {
    if (mkdtemp(path.data()) == nullptr) std::abort();
  }
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "wrenlite-fuzz-XXXXXX";
};

}  // namespace wrenlite::fuzz

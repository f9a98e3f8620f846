#include "lite/src/files.h"

#include <filesystem>
#include <fstream>

#include "dnn/core/error.h"

namespace wrenlite {

std::vector<uint8_t> read_file(const std::string& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  require(!error, "cannot read '{}': {}", path, error.message());
  std::vector<uint8_t> bytes(size);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size));
  require(file.good(), "cannot read '{}': {}", path, std::generic_category().message(errno));
  return bytes;
}

}  // namespace wrenlite

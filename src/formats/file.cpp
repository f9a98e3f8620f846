#include "formats/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "dnn/core/error.h"
#include "dnn/core/platform.h"

namespace wrenlite::formats {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

void check(bool succeeded, std::string_view action, const std::filesystem::path& path) {
  if (succeeded) return;
  const std::string reason = std::generic_category().message(errno);
  fail("cannot {} '{}': {}", action, path.string(), reason);
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path) {
  struct stat status {};
  check(stat(path.c_str(), &status) == 0, "open", path);
  require(S_ISREG(status.st_mode), "cannot open '{}': it is not a regular file", path.string());
  const File file(std::fopen(path.c_str(), "rbe"));
  check(file && fstat(fileno(file.get()), &status) == 0, "open", path);
  if (status.st_size == 0) return;
  const void* memory = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  check(memory != MAP_FAILED, "map", path);
  bytes_ = {static_cast<const std::byte*>(memory), static_cast<size_t>(status.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

bool MappedFile::contains(Bytes part) const {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(bytes_.data());
  return offset <= bytes_.size() && part.size() <= bytes_.size() - offset;
}

void MappedFile::drop_pages(Bytes part) const {
  if (contains(part)) platform::drop_file_pages(part.data(), part.size());
}

void replace_file(const std::filesystem::path& path, std::span<const Bytes> parts, Flush flush) {
  // A symbolic link stays one, and the file keeps its permissions.
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  require(!exists || S_ISREG(old.st_mode), "cannot write '{}': it is not a regular file",
          path.string());
  const std::filesystem::path target = exists ? std::filesystem::canonical(path) : path;
  const std::filesystem::path temporary =
      target.parent_path() / fmt::format(".wrenlite-{:08x}.tmp", std::random_device()());

  const File file(std::fopen(temporary.c_str(), "wbxe"));
  check(file != nullptr, "write", path);
  try {
    if (exists) check(fchmod(fileno(file.get()), old.st_mode & 0777) == 0, "write", path);
    for (const Bytes part : parts) {
      check(part.empty() || std::fwrite(part.data(), part.size(), 1, file.get()) == 1, "write",
            path);
    }
    check(std::fflush(file.get()) == 0, "write", path);
    if (flush == Flush::to_disk) check(fsync(fileno(file.get())) == 0, "write", path);
    // Renaming over a file makes Linux start writing the new one out, which swapping does not.
    if (flush == Flush::no && exists && platform::swap_files(temporary.c_str(), target.c_str())) {
      unlink(temporary.c_str());
    } else {
      check(std::rename(temporary.c_str(), target.c_str()) == 0, "write", path);
    }
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace wrenlite::formats

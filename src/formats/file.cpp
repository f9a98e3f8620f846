#include "formats/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <memory>
#include <random>
#include <system_error>
#include <tuple>
#include <utility>

#include "dnn/core/budget.h"
#include "dnn/core/error.h"
#include "dnn/core/platform.h"
#include "formats/checksum.h"

namespace wrenlite::formats {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

void check(bool succeeded, std::string_view action, const std::string& path) {
  if (succeeded) return;
  const std::string reason = std::generic_category().message(errno);
  fail("cannot {} '{}': {}", action, path, reason);
}

void require_unwritten(bool condition, const std::string& path) {
  require(condition, "'{}' changed while it was in use", path);
}

bool same_time(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/// Timestamps advance with the kernel's ticks, or on some file systems every two seconds.
bool is_within_a_tick(const timespec& stamp) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const double age = double(now.tv_sec - stamp.tv_sec) + double(now.tv_nsec - stamp.tv_nsec) * 1e-9;
  return age < (stamp.tv_nsec == 0 ? 2.02 : 0.02) && age > -0.02;
}

/// The file that writing to `path` would make or change, even through a link to nothing.
std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code is_no_link;
  for (int i = 0; i < kMaxLinks; ++i) {
    const std::filesystem::path target = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// Only root can give a file away, but a member of the old group can still keep that.
void keep_owner(int file, const FileStamp& old) {
  if (fchown(file, old.st_uid, old.st_gid) != 0) std::ignore = fchown(file, -1, old.st_gid);
}

}  // namespace

void require_same(const FileStamp& before, const FileStamp& now, const std::string& path) {
  // Renaming another file over this one unlinks it, which changes its ctime but not its contents.
  const bool is_relinked = now.st_nlink != before.st_nlink || now.st_nlink == 0;
  require_unwritten(now.st_dev == before.st_dev && now.st_ino == before.st_ino &&
                        now.st_size == before.st_size && same_time(now.st_mtim, before.st_mtim) &&
                        (is_relinked || same_time(now.st_ctim, before.st_ctim)),
                    path);
}

FileStamp stamp_of(const std::string& path) {
  FileStamp stamp{};
  check(stat(path.c_str(), &stamp) == 0, "open", path);
  return stamp;
}

InputFile::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  require(S_ISREG(stamp_of(path_).st_mode), "cannot open '{}': it is not a regular file", path_);
  descriptor_.number = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  check(descriptor() >= 0 && fstat(descriptor(), &stamp_) == 0, "open", path_);
  is_fresh_ = is_within_a_tick(stamp_.st_ctim);
#ifdef SEEK_DATA
  // A write() stamps the file as it starts, and reads can overtake it. This waits for the inode's
  // lock, and so for a write() in progress.
  lseek(descriptor(), 0, SEEK_DATA);
#endif
}

void InputFile::read(uint64_t offset, std::span<std::byte> to) {
  while (!to.empty()) {
    checkpoint();
    const ssize_t bytes = pread(descriptor(), to.data(), std::min(to.size(), kChecksumBlock),
                                static_cast<off_t>(offset));
    if (bytes < 0 && errno == EINTR) continue;
    check(bytes >= 0, "read", path_);
    require_unwritten(bytes > 0, path_);
    if (is_fresh_) reads_.push_back({offset, size_t(bytes), checksum(to.first(bytes), offset)});
    offset += bytes;
    to = to.subspan(bytes);
  }
}

void InputFile::require_unchanged() {
  is_fresh_ = false;
  std::vector<std::byte> again(reads_.empty() ? 0 : std::min(size(), kChecksumBlock));
  for (const Read& earlier : std::exchange(reads_, {})) {
    const std::span block = std::span(again).first(earlier.bytes);
    read(earlier.offset, block);
    require_unwritten(checksum(block, earlier.offset) == earlier.checksum, path_);
  }
  FileStamp now{};
  check(fstat(descriptor(), &now) == 0, "read", path_);
  require_same(stamp_, now, path_);
}

std::vector<std::byte> read_file(const std::string& path) {
  InputFile file(path);
  require_room_for(static_cast<int64_t>(file.size()));
  std::vector<std::byte> contents(file.size());
  file.read(0, contents);
  file.require_unchanged();
  return contents;
}

MappedFile::MappedFile(const InputFile& file) {
  if (file.size() == 0) return;
  const void* memory = mmap(nullptr, file.size(), PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  check(memory != MAP_FAILED, "map", file.path());
  bytes_ = {static_cast<const std::byte*>(memory), file.size()};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

void replace_file(const std::filesystem::path& path, std::span<const Bytes> parts, Flush flush) {
  FileStamp old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  // This also refuses a loop of links, and a link that the system does not let this user follow.
  check(exists || errno == ENOENT, "write", path);
  require(!exists || S_ISREG(old.st_mode), "cannot write '{}': it is not a regular file",
          path.string());
  const std::filesystem::path target = follow_links(path);
  const std::filesystem::path temporary =
      target.parent_path() / fmt::format(".wrenlite-{:08x}.tmp", std::random_device()());

  const File file(std::fopen(temporary.c_str(), "wbxe"));
  check(file != nullptr, "write", path);
  try {
    if (exists) check(fchmod(fileno(file.get()), old.st_mode & 0777) == 0, "write", path);
    if (exists) keep_owner(fileno(file.get()), old);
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

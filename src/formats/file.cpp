#include "formats/file.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <random>
#include <system_error>
#include <utility>

#include "dnn/core/budget.h"
#include "dnn/core/error.h"
#include "formats/checksum.h"

namespace wrenlite::formats {
namespace {

void check(std::error_code error, std::string_view action, const std::string& path) {
  if (error) fail("cannot {} '{}': {}", action, path, error.message());
}

void require_unwritten(bool condition, const std::string& path) {
  require(condition, "'{}' changed while it was in use", path);
}

/// Timestamps advance with the kernel's ticks, or on some file systems every two seconds.
bool is_within_a_tick(const platform::FileTime& stamp) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const double age = now.count() - double(stamp.seconds) - double(stamp.nanoseconds) * 1e-9;
  return age < (stamp.nanoseconds == 0 ? 2.02 : 0.02) && age > -0.02;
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

}  // namespace

void require_same(const FileStamp& before, const FileStamp& now, const std::string& path) {
  // Renaming another file over this one unlinks it, which changes its ctime but not its contents.
  const bool is_relinked = now.links != before.links || now.links == 0;
  require_unwritten(now.device == before.device && now.inode == before.inode &&
                        now.size == before.size && now.modified == before.modified &&
                        (is_relinked || now.changed == before.changed),
                    path);
}

FileStamp stamp_of(const std::string& path) {
  FileStamp stamp;
  check(platform::read_stamp(path, stamp), "open", path);
  return stamp;
}

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  require(stamp_of(path_).is_regular, "cannot open '{}': it is not a regular file", path_);
  check(file_.open(path_, stamp_), "open", path_);
  if (stamp_.size > std::numeric_limits<ptrdiff_t>::max())
    fail_as(ErrorKind::out_of_memory, "cannot open '{}': it is larger than the address space",
            path_);
  is_fresh_ = is_within_a_tick(stamp_.changed);
}

void InputFile::read(uint64_t offset, std::span<std::byte> to) {
  while (!to.empty()) {
    checkpoint();
    size_t bytes = 0;
    check(file_.read(offset, to.first(std::min(to.size(), kChecksumBlock)), bytes), "read", path_);
    require_unwritten(bytes > 0, path_);
    if (is_fresh_) reads_.push_back({offset, bytes, checksum(to.first(bytes), offset)});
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
  FileStamp now;
  check(file_.read_stamp(now), "read", path_);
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

MappedFile::MappedFile(const InputFile& input) {
  if (input.size() > 0) check(input.file().map(input.size(), bytes_), "map", input.path());
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) platform::unmap(bytes_);
}

void replace_file(const std::string& path, std::span<const Bytes> parts, Flush flush) {
  FileStamp old;
  const std::error_code absence = platform::read_stamp(path, old);
  const bool exists = !absence;
  // This also refuses a loop of links, and a link that the system does not let this user follow.
  if (absence != std::errc::no_such_file_or_directory) check(absence, "write", path);
  require(!exists || old.is_regular, "cannot write '{}': it is not a regular file", path);
  std::filesystem::path place = follow_links(platform::to_path(path));
  const std::string target = platform::to_string(place);
  const std::string temporary = platform::to_string(
      place.replace_filename(fmt::format(".wrenlite-{:08x}.tmp", std::random_device()())));

  platform::File file;
  const std::error_code error = file.create(temporary, /*like=*/target);
  if (!file.is_open()) check(error, "write", path);
  try {
    check(error, "write", path);
    for (const Bytes part : parts) check(file.write(part), "write", path);
    if (flush == Flush::to_disk) check(file.flush_to_disk(), "write", path);
    check(file.close(), "write", path);
    // Renaming over a file makes Linux start writing the new one out, which swapping does not.
    if (flush == Flush::no && exists && platform::swap_files(temporary, target)) {
      platform::remove_file(temporary);
    } else {
      check(platform::rename_file(temporary, target), "write", path);
    }
  } catch (...) {
    file.close();
    platform::remove_file(temporary);
    throw;
  }
}

}  // namespace wrenlite::formats

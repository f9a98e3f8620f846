#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>

/// Files. A path in a string is UTF-8 on Windows, and any bytes elsewhere.
namespace wrenlite::platform {

/// Use these, not std::filesystem's own conversions, which on Windows assume a legacy code page.
std::filesystem::path to_path(std::string_view text);
std::string to_string(const std::filesystem::path& path);

/// Since 1970.
struct FileTime {
  int64_t seconds = 0;
  int64_t nanoseconds = 0;

  bool operator==(const FileTime&) const = default;
};

/// What the system says about a file. It changes when the file is written to or replaced.
struct FileStamp {
  bool is_regular = false;
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t links = 0;
  uint64_t size = 0;
  /// When its contents last changed, and when they or its attributes did.
  FileTime modified;
  FileTime changed;
};

/// Follows symbolic links.
std::error_code read_stamp(const std::string& path, FileStamp& stamp);

/// An open file, which child processes do not inherit.
class File {
 public:
  File() = default;
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  /// For reading. While it is open, Windows lets nobody write to the file.
  std::error_code open(const std::string& path, FileStamp& stamp);
  std::error_code read_stamp(FileStamp& stamp) const;
  /// Reads up to `to.size()` bytes, under 2 GB, and none at the end. Any thread may call it.
  std::error_code read(uint64_t offset, std::span<std::byte> to, size_t& bytes_read) const;
  /// The mapping is read-only, and lasts until unmap(), even if the file is closed.
  std::error_code map(size_t bytes, std::span<const std::byte>& mapping) const;

  /// For writing, where there is no file yet. If the file `like` exists, the new one gets its
  /// permissions and, as far as this process may give them, its owner and group.
  std::error_code create(const std::string& path, const std::string& like);
  std::error_code write(std::span<const std::byte> bytes) const;
  /// Waits until what was written would survive a loss of power.
  std::error_code flush_to_disk() const;
  std::error_code close();

  bool is_open() const { return handle_ != kClosed; }

 private:
  static constexpr intptr_t kClosed = -1;

  intptr_t handle_ = kClosed;
};

void unmap(std::span<const std::byte> mapping);

/// In one step, replacing any file at `to`.
std::error_code rename_file(const std::string& from, const std::string& to);

/// Exchanges two files' names in one step. False if the system cannot.
bool swap_files(const std::string& first, const std::string& second);

void remove_file(const std::string& path);

/// A binary stream that empties or creates the file. Null if it cannot, and errno says why.
std::FILE* open_output_stream(const std::string& path);

/// Why no file could be created in this folder, as far as can be told without trying.
std::error_code check_writable(const std::string& folder);

}  // namespace wrenlite::platform

#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "dnn/core/platform/files.h"

namespace wrenlite::formats {

using Bytes = std::span<const std::byte>;

using platform::FileStamp;

/// An Error unless both stamps are of one file, and nothing has written to it between them.
void require_same(const FileStamp& before, const FileStamp& now, const std::string& path);
FileStamp stamp_of(const std::string& path);

/// A regular file that is open for reading. Whatever is done to it, a read can only fail.
class InputFile {
 public:
  explicit InputFile(std::string path);

  const std::string& path() const { return path_; }
  const platform::File& file() const { return file_; }
  /// These two are from when the file was opened.
  const FileStamp& stamp() const { return stamp_; }
  size_t size() const { return static_cast<size_t>(stamp_.size); }

  void read(uint64_t offset, std::span<std::byte> to);
  /// An Error unless all reads so far saw one version of the file. From then on, any thread may
  /// read.
  void require_unchanged();

 private:
  struct Read {
    uint64_t offset;
    size_t bytes;
    uint64_t checksum;
  };

  std::string path_;
  platform::File file_;
  FileStamp stamp_;
  /// Whether the file was written so lately that another write could get the same timestamp. Its
  /// reads are then recorded, and require_unchanged() repeats them.
  bool is_fresh_ = false;
  std::vector<Read> reads_;
};

/// The whole of one version of a file.
std::vector<std::byte> read_file(const std::string& path);

/// A file in memory, read-only. Writing into it changes these bytes, and cutting it short makes
/// reading them crash; replace_file() does neither.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path) : MappedFile(InputFile(path)) {}
  explicit MappedFile(const InputFile& input);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  Bytes bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

/// Whether to wait until a file is on the disk, where it survives a loss of power.
enum class Flush : uint8_t { to_disk, no };

/// Writes `parts`, one after the other, as the file at `path`. Whatever happens, that path holds
/// either the old file or all of the new one. Symbolic links are followed, and the file keeps its
/// permissions and, as far as this process may give them, its owner and group.
void replace_file(const std::string& path, std::span<const Bytes> parts,
                  Flush flush = Flush::to_disk);

}  // namespace wrenlite::formats

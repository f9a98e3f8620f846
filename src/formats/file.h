#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace wrenlite::formats {

using Bytes = std::span<const std::byte>;

/// What the system says about a file. It changes when the file is written to or replaced.
using FileStamp = struct stat;

/// An Error unless both stamps are of one file, and nothing has written to it between them.
void require_same(const FileStamp& before, const FileStamp& now, const std::string& path);
FileStamp stamp_of(const std::string& path);

/// A regular file that is open for reading. Whatever is done to it, a read can only fail.
class InputFile {
 public:
  explicit InputFile(std::string path);

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_.number; }
  /// These two are from when the file was opened.
  const FileStamp& stamp() const { return stamp_; }
  size_t size() const { return stamp_.st_size; }

  void read(uint64_t offset, std::span<std::byte> to);
  /// An Error unless all reads so far saw one version of the file. From then on, any thread may
  /// read.
  void require_unchanged();

 private:
  struct Descriptor {
    Descriptor() = default;
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    int number = -1;
  };

  struct Read {
    uint64_t offset;
    size_t bytes;
    uint64_t checksum;
  };

  std::string path_;
  Descriptor descriptor_;
  FileStamp stamp_{};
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
  explicit MappedFile(const std::filesystem::path& path) : MappedFile(InputFile(path.string())) {}
  explicit MappedFile(const InputFile& file);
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
void replace_file(const std::filesystem::path& path, std::span<const Bytes> parts,
                  Flush flush = Flush::to_disk);

}  // namespace wrenlite::formats

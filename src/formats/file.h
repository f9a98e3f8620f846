#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace wrenlite::formats {

using Bytes = std::span<const std::byte>;

/// A file in memory, read-only. It must not be cut short or written over while it is mapped;
/// replace_file() does neither.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  Bytes bytes() const { return bytes_; }
  bool contains(Bytes part) const;
  /// Takes a part that has been read out of the process's memory, if it lies in this file.
  void drop_pages(Bytes part) const;

 private:
  Bytes bytes_;
};

/// Whether to wait until a file is on the disk, where it survives a loss of power.
enum class Flush : uint8_t { to_disk, no };

/// Writes `parts`, one after the other, as the file at `path`. Whatever happens, that path holds
/// either the old file or all of the new one.
void replace_file(const std::filesystem::path& path, std::span<const Bytes> parts,
                  Flush flush = Flush::to_disk);

}  // namespace wrenlite::formats

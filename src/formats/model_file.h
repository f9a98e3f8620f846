#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "formats/file.h"

namespace wrenlite::formats {

enum class FileAccess : uint8_t {
  /// Nothing that is done to the file can crash the process or change its results.
  read,
  /// The caller promises that the file is not written to or cut short.
  map,
};

/// A model's file, as the importers see it: one span of bytes.
///
/// Unless it is mapped, the span is private memory that is zero until fetched. An importer fetches
/// the model's structure, and has copy() read each weight straight to its final place.
///
/// The methods also take parts that lie outside the file, such as decrypted ones.
class ModelFile {
 public:
  ModelFile(const std::string& path, FileAccess access);

  Bytes bytes() const { return bytes_; }
  /// Null unless the file is mapped.
  const std::shared_ptr<const MappedFile>& mapping() const { return mapping_; }
  const std::shared_ptr<InputFile>& input() const { return input_; }
  /// Where in the file the part starts, if it lies there.
  std::optional<size_t> offset_of(Bytes part) const;

  /// Reads the part into bytes(). No page is read twice, so what has been verified cannot change.
  void fetch(Bytes part);
  /// Fetches `whole` except for `holes`, which lie in it.
  void fetch_around(Bytes whole, std::vector<Bytes> holes);
  /// Copies a part, fetched or not, without adding it to the process's memory a second time.
  void copy(Bytes part, std::byte* to);

 private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* memory) const;
  };

  std::shared_ptr<InputFile> input_;
  std::shared_ptr<const MappedFile> mapping_;
  std::unique_ptr<std::byte, Unmap> image_;
  Bytes bytes_;
  /// One for each page of the image.
  std::vector<uint8_t> is_fetched_;
  int64_t fetched_bytes_ = 0;
};

}  // namespace wrenlite::formats

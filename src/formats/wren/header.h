#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "formats/checksum.h"

namespace wrenlite::formats::wren {

/// Raised only for a change that an older reader could not notice by itself.
inline constexpr uint64_t kVersion = 2;
inline constexpr std::array<char, 8> kMagic = {'\x89', 'W', 'R', 'E', 'N', '\r', '\n', '\x1a'};
/// Of each tensor within the file.
inline constexpr int64_t kAlignment = 64;
/// Each use of a longer name has a copy of its own, which bounds what a reader must copy.
inline constexpr size_t kLongestSharedName = 64;
/// Of subgraphs within subgraphs.
inline constexpr int kMaxNesting = 100;

/// The start of a file. The structure follows it, and then, at the next aligned offset, the
/// weights.
struct Header {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kVersion;
  uint64_t structure_bytes = 0;
  uint64_t file_bytes = 0;
  // The header of version 1 ends here.
  uint64_t weights_checksum = 0;
  uint64_t structure_checksum = 0;

  bool has_checksums() const { return version >= 2; }
  uint64_t size() const {
    return has_checksums() ? sizeof(Header) : offsetof(Header, weights_checksum);
  }
  uint64_t weights_start() const {
    return (size() + structure_bytes + kAlignment - 1) / kAlignment * kAlignment;
  }

  /// What structure_checksum must be. It covers all that comes before the weights, but itself.
  uint64_t checksum_with(Bytes structure, Bytes padding) const {
    return checksum(std::as_bytes(std::span(this, 1)).first(offsetof(Header, structure_checksum)),
                    0) +
           checksum(structure, size()) + checksum(padding, size() + structure.size());
  }
};

static_assert(sizeof(Header) == 48 && std::endian::native == std::endian::little);

}  // namespace wrenlite::formats::wren

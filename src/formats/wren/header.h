#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace wrenlite::formats::wren {

/// Raised only for a change that an older reader could not notice by itself.
inline constexpr uint64_t kVersion = 1;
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
};

static_assert(sizeof(Header) == 32 && std::endian::native == std::endian::little);

}  // namespace wrenlite::formats::wren

#pragma once

#include <cstring>
#include <span>

#include "formats/wren/header.h"

namespace wrenlite::test {

/// Rewrites a .wren file as version 1, so that changes to it get past the checksums. Other bytes
/// are left as they are.
inline void remove_checksums(std::span<std::byte> file) {
  formats::wren::Header header;
  if (file.size() < sizeof header) return;
  std::memcpy(&header, file.data(), sizeof header);
  if (header.magic != formats::wren::kMagic || !header.has_checksums() ||
      header.structure_bytes > file.size() - sizeof header)
    return;
  header.version = 1;
  std::memmove(&file[header.size()], file.data() + sizeof header, header.structure_bytes);
  // The weights stay where they are.
  header.structure_bytes += sizeof header - header.size();
  std::memcpy(file.data(), &header, header.size());
}

}  // namespace wrenlite::test

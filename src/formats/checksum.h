#pragma once

#include <cstdint>

#include "formats/file.h"

namespace wrenlite::formats {

/// Small enough that a block which has just been copied is still in the second-level cache.
inline constexpr size_t kChecksumBlock = size_t{128} << 10;

/// The checksum of a part of a file that starts at `offset`: the sum of the XXH3 hashes of its
/// blocks, each seeded with its own offset. So parts can be summed in any order.
uint64_t checksum(Bytes part, uint64_t offset);

}  // namespace wrenlite::formats

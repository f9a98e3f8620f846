#include "formats/checksum.h"

#include <xxhash.h>

#include <algorithm>

namespace wrenlite::formats {

uint64_t checksum(Bytes part, uint64_t offset) {
  uint64_t sum = 0;
  for (size_t at = 0; at < part.size(); at += kChecksumBlock) {
    sum += XXH3_64bits_withSeed(&part[at], std::min(part.size() - at, kChecksumBlock), offset + at);
  }
  return sum;
}

}  // namespace wrenlite::formats

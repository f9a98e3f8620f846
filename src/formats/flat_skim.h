#pragma once

#include <span>
#include <vector>

#include "formats/model_file.h"

namespace wrenlite::formats {

/// A field that leads from a FlatBuffer's table to another, or to a list of them.
struct FlatLink {
  /// One of the VT_ constants that flatc writes.
  uint16_t field;
  bool is_list;
};

/// Follows `links` from the root, and finds the byte vectors in `field` of the tables there, while
/// fetching as little as it can. The buffer is not verified yet, so damage only makes it find less.
std::vector<Bytes> find_byte_vectors(ModelFile& file, Bytes buffer, std::span<const FlatLink> links,
                                     uint16_t field);

}  // namespace wrenlite::formats

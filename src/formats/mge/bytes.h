#pragma once

#include <cstring>
#include <string_view>

#include "formats/import.h"

namespace wrenlite::formats::mge {

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Removes the first `count` bytes from `rest`, and returns them.
inline Bytes take(Bytes& rest, uint64_t count) {
  require(count <= rest.size(), "the .mge file is truncated: {} more bytes were expected",
          count - rest.size());
  const Bytes taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

template <class T>
T take_scalar(Bytes& rest) {
  T value;
  std::memcpy(&value, take(rest, sizeof(T)).data(), sizeof(T));
  return value;
}

}  // namespace wrenlite::formats::mge

#pragma once

#include <cstdint>

namespace wrenlite::dnn {

/// The offset of a line's first element, in a tensor whose lines have this length.
inline int64_t line_start(int64_t line, int64_t length, int64_t inner) {
  return line / inner * length * inner + line % inner;
}

}  // namespace wrenlite::dnn

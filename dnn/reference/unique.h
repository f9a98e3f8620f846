#pragma once

#include <compare>

#include "dnn/core/layout.h"

namespace wrenlite::dnn {

/// The lexicographic order of two slices along the middle axis.
inline std::strong_ordering compare_slices(const int64_t* x, const AxisSplit& split, int64_t a,
                                           int64_t b) {
  for (int64_t outer = 0; outer < split.outer && split.inner > 0; ++outer) {
    const int64_t* block = x + outer * split.length * split.inner;
    for (int64_t i = 0; i < split.inner; ++i) {
      const auto order = block[a * split.inner + i] <=> block[b * split.inner + i];
      if (std::is_neq(order)) return order;
    }
  }
  return std::strong_ordering::equal;
}

}  // namespace wrenlite::dnn

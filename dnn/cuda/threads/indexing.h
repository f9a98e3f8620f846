#pragma once

#include "dnn/cuda/threads/elements.h"
#include "dnn/cuda/threads/walk.h"

namespace wrenlite::dnn::cuda {

/// Raises `place` to at least `value`, whatever other threads do, and returns what it held.
WRENLITE_HOST_DEVICE inline uint32_t raise_to(uint32_t& place, uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicMax(&place, value);
#else
  const uint32_t old = place;
  place = formula::maximum(old, value);
  return old;
#endif
}

/// The first index out of range since the host last looked.
struct BadIndex {
  uint32_t was_found = 0;
  uint32_t extent = 0;
  int64_t index = 0;

  WRENLITE_HOST_DEVICE void report(int64_t bad, int32_t of_axis) {
    if (raise_to(was_found, 1) != 0) return;
    index = bad;
    extent = of_axis;
  }
};

/// A thread per picked element: see Picks.
struct Pick {
  /// A scatter takes three passes. Each update claims its element, and the last claim wins.
  enum class Pass : uint8_t { gather, clear_claims, claim, scatter };

  /// Over the picked elements, x and the tuples.
  Walk walk;
  int tuple_size;
  std::array<int32_t, kMaxRank> extents;
  std::array<int32_t, kMaxRank> strides;
  int size;
  BadIndex* bad_index;
  Pass pass;
  void* target;
  const void* source;
  const int64_t* indices;
  /// One per element of x.
  uint32_t* claims;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    int32_t place = at[1];
    for (int i = 0; i < tuple_size; ++i) {
      const int64_t index = indices[at[2] + i];
      if (index < -extents[i] || index >= extents[i]) return bad_index->report(index, extents[i]);
      place += static_cast<int32_t>(index < 0 ? index + extents[i] : index) * strides[i];
    }
    switch (pass) {
      case Pass::gather: move_element(size, target, at[0], source, place); break;
      case Pass::clear_claims: claims[place] = 0; break;
      case Pass::claim: raise_to(claims[place], thread); break;
      case Pass::scatter:
        if (claims[place] == thread) move_element(size, target, place, source, at[0]);
    }
  }
};

/// A thread per element of a mask, which writes its coordinates if it is set.
struct ListNonZero {
  uint32_t elements;
  int rank;
  std::array<Divisor, kMaxRank> extents;
  int64_t* count;
  int64_t* coordinates;
  const uint8_t* mask;
  /// The mask's running sums.
  const uint32_t* ranks;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const int64_t total = ranks[elements - 1];
    if (thread == 0) *count = total;
    if (mask[thread] == 0) return;
    uint32_t rest = thread;
    for (int axis = rank - 1; axis >= 0; --axis) {
      coordinates[axis * total + ranks[thread] - 1] = extents[axis].take_from(rest);
    }
  }
};

}  // namespace wrenlite::dnn::cuda

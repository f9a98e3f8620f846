#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wrenlite {

/// Memory that is needed from step `first` to step `last`, both included.
struct Lifetime {
  int64_t bytes = 0;
  int first = 0;
  int last = 0;
};

struct MemoryPlan {
  /// One per lifetime, aligned to kBufferAlignment.
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Places the largest blocks first, each at the lowest offset that is free throughout its life. If
/// that wastes memory, it tries again, starting with the blocks that ended up too high.
MemoryPlan plan_memory(std::span<const Lifetime> lifetimes);

}  // namespace wrenlite

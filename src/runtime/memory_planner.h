#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "dnn/core/memory_pool.h"

namespace wrenlite {

/// Memory that is needed from step `first` to step `last`, both included.
struct Lifetime {
  int64_t bytes = 0;
  int first = 0;
  int last = 0;
};

struct MemoryPlan {
  /// One per lifetime, aligned to kBufferAlignment.
  PooledVector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Places the largest blocks first, each at the lowest offset that is free throughout its life. If
/// that wastes memory, it tries again, starting with the blocks that ended up too high.
MemoryPlan plan_memory(std::span<const Lifetime> lifetimes);

/// The indices of a plan's blocks, from the lowest to the highest.
std::vector<size_t> stacking_order(const MemoryPlan& plan);
/// A quick plan for blocks whose sizes have changed: each lies on those before it in `order`. It
/// gives nothing if that wastes much memory.
std::optional<MemoryPlan> restack_memory(std::span<const Lifetime> lifetimes,
                                         std::span<const size_t> order);

}  // namespace wrenlite

#include "runtime/arena_poison.h"

#if WRENLITE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>

namespace wrenlite {

ArenaPoison::ArenaPoison(const std::byte* arena, int64_t bytes) : arena_(arena), bytes_(bytes) {
  __asan_poison_memory_region(arena_, bytes_);
}

ArenaPoison::~ArenaPoison() { __asan_unpoison_memory_region(arena_, bytes_); }

void ArenaPoison::expose(const void* first, int64_t bytes) const {
  if (reinterpret_cast<uintptr_t>(first) - reinterpret_cast<uintptr_t>(arena_) < bytes_) {
    __asan_unpoison_memory_region(first, bytes);
  }
}

void ArenaPoison::expose(const void* first, const Layout& layout) const {
  if (layout.shape.contains(0)) return;
  const int64_t size = element_bytes(layout.dtype);
  int64_t lowest = 0;
  int64_t highest = 0;
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    const int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis] * size;
    (reach < 0 ? lowest : highest) += reach;
  }
  expose(static_cast<const std::byte*>(first) + lowest, highest - lowest + size);
}

}  // namespace wrenlite
#endif

#include "dnn/core/buffer.h"

#include <algorithm>

#include "dnn/core/budget.h"
#include "dnn/core/error.h"
#include "dnn/core/memory_pool.h"
#include "dnn/core/platform.h"

namespace wrenlite {
namespace {

/// Aligns blocks of the MemoryPool, and notes each block in the gap that this leaves.
class AlignedPool final : public Allocator {
 public:
  /// It is never destroyed, so the pointer counts no references.
  static std::shared_ptr<Allocator> instance() {
    static auto* const pool = new AlignedPool;
    return {std::shared_ptr<void>(), pool};
  }

  void* allocate(size_t bytes, size_t alignment) override {
    auto* block = static_cast<std::byte*>(MemoryPool::allocate(bytes + alignment));
    void* memory = block + alignment - reinterpret_cast<uintptr_t>(block) % alignment;
    static_cast<Note*>(memory)[-1] = {block, bytes + alignment};
    return memory;
  }

  void free(void* memory) override {
    const auto [block, bytes] = static_cast<Note*>(memory)[-1];
    MemoryPool::free(block, bytes);
  }

 private:
  struct Note {
    void* block;
    size_t bytes;
  };
  static_assert(sizeof(Note) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__);
};

}  // namespace

Buffer::Buffer(int64_t bytes, std::shared_ptr<Allocator> allocator) {
  const bool is_on_host = !allocator || allocator->is_on_host();
  Budget* budget = is_on_host ? Budget::current() : nullptr;
  if (is_on_host && budget == nullptr) require_room_for(bytes);
  if (budget != nullptr) budget->charge(bytes);
  // Never null, even when empty, so that it can be handed to memcpy.
  const size_t request = std::max<int64_t>(bytes, 1);
  try {
    if (!allocator && MemoryPool::serves(request + kBufferAlignment))
      allocator = AlignedPool::instance();
    void* memory = allocator ? allocator->allocate(request, kBufferAlignment)
                             : platform::allocate(request, kBufferAlignment);
    if (memory == nullptr) fail_to_allocate(bytes);
    memory_ = {static_cast<std::byte*>(memory),
               Release{std::move(allocator), budget ? budget->shared_from_this() : nullptr, bytes}};
  } catch (...) {
    if (budget != nullptr) budget->refund(bytes);
    throw;
  }
}

void Buffer::Release::operator()(std::byte* memory) const {
  if (budget) budget->refund(bytes);
  if (allocator) {
    allocator->free(memory);
  } else {
    platform::deallocate(memory);
  }
}

}  // namespace wrenlite

#include "dnn/core/memory_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

#if WRENLITE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace wrenlite {
namespace {

constexpr size_t kSmallestBlock = 32;
constexpr size_t kLargestBlock = 256 << 10;
constexpr size_t kMostFreeBytes = 1 << 20;

thread_local MemoryPool* current_pool = nullptr;

/// The sizes are 32, 48, 64, 96 and so on, so a tensor that grows seldom needs another.
struct SizeClass {
  constexpr explicit SizeClass(size_t wanted) {
    const size_t last = std::max(wanted, kSmallestBlock) - 1;
    const size_t shift = std::bit_width(last) - 2;
    const size_t units = (last >> shift) + 1;
    bytes = units << shift;
    index = 2 * shift + units - 10;
  }

  size_t bytes;
  size_t index;
};

/// Lets AddressSanitizer see overflows and late uses in a block that is larger or still alive.
void* expose_first([[maybe_unused]] size_t bytes, void* block, [[maybe_unused]] size_t size) {
#if WRENLITE_ADDRESS_SANITIZER
  __asan_poison_memory_region(block, size);
  __asan_unpoison_memory_region(block, bytes);
#endif
  return block;
}

void*& next_after(void* block) { return *static_cast<void**>(block); }

}  // namespace

MemoryPool::Scope::Scope(MemoryPool& pool) : outer_(std::exchange(current_pool, &pool)) {}

MemoryPool::Scope::~Scope() { current_pool = outer_; }

void MemoryPool::clear() {
  for (void*& first : free_lists_) {
    while (first != nullptr) operator delete(std::exchange(first, next_after(first)));
  }
  free_bytes_ = 0;
}

bool MemoryPool::serves(size_t bytes) { return bytes <= kLargestBlock && current_pool != nullptr; }

void* MemoryPool::allocate(size_t bytes) {
  static_assert(SizeClass(0).index == 0 && SizeClass(kLargestBlock).index == kSizeClasses - 1);
  if (bytes > kLargestBlock) return operator new(bytes);
  const SizeClass size(bytes);
  MemoryPool* pool = current_pool;
  if (pool == nullptr || pool->free_lists_[size.index] == nullptr)
    return expose_first(bytes, operator new(size.bytes), size.bytes);
  void*& first = pool->free_lists_[size.index];
  pool->free_bytes_ -= size.bytes;
  return expose_first(bytes, std::exchange(first, next_after(first)), size.bytes);
}

void MemoryPool::free(void* block, size_t bytes) noexcept {
  MemoryPool* pool = current_pool;
  const SizeClass size(bytes);
  if (pool == nullptr || bytes > kLargestBlock || pool->free_bytes_ + size.bytes > kMostFreeBytes)
    return operator delete(block);
  expose_first(sizeof(void*), block, size.bytes);
  next_after(block) = std::exchange(pool->free_lists_[size.index], block);
  pool->free_bytes_ += size.bytes;
}

}  // namespace wrenlite

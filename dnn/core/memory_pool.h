#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace wrenlite {

/// Free lists of small blocks. Refitting a plan replaces objects with others of the same sizes, so
/// with a pool it needs nothing from the heap.
///
/// Its users allocate through the static functions, which use the calling thread's pool if it has
/// one. Each block is a heap block of its own, so it may outlive its pool or be freed into another.
class MemoryPool {
 public:
  /// Makes `pool` the calling thread's.
  class Scope {
   public:
    explicit Scope(MemoryPool& pool);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    MemoryPool* outer_;
  };

  MemoryPool() = default;
  ~MemoryPool() { clear(); }
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;

  /// Gives the free blocks back to the heap.
  void clear();

  /// Whether a block of this size would go through a pool.
  static bool serves(size_t bytes);
  /// Aligned as by operator new.
  static void* allocate(size_t bytes);
  static void free(void* block, size_t bytes) noexcept;

 private:
  static constexpr size_t kSizeClasses = 27;

  /// Each free block starts with the address of the next.
  std::array<void*, kSizeClasses> free_lists_{};
  size_t free_bytes_ = 0;
};

template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator() = default;
  template <class Other>
  PoolAllocator(const PoolAllocator<Other>&) {}

  T* allocate(size_t count) { return static_cast<T*>(MemoryPool::allocate(bytes_of(count))); }
  void deallocate(T* first, size_t count) { MemoryPool::free(first, bytes_of(count)); }
  bool operator==(const PoolAllocator&) const = default;

 private:
  static size_t bytes_of(size_t count) {
    static_assert(alignof(T) <= alignof(std::max_align_t));
    return count * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  }
};

/// For what inference, layout and binding make on each call.
template <class T>
using PooledVector = std::vector<T, PoolAllocator<T>>;

}  // namespace wrenlite

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace wrenlite {

/// A cache line, and the widest vector.
inline constexpr int64_t kBufferAlignment = 64;

/// A source of memory that the application supplies.
class Allocator {
 public:
  virtual ~Allocator() = default;
  /// Returns null if there is no memory.
  virtual void* allocate(size_t bytes, size_t alignment) = 0;
  virtual void free(void* memory) = 0;
  /// False for a device's memory, which no Budget limits.
  virtual bool is_on_host() const { return true; }
};

class Budget;

/// Owned, aligned, uninitialised memory. The host's counts against the Budget it was made under.
class Buffer {
 public:
  Buffer() = default;
  /// An Error if the memory cannot be had. Without an allocator it comes from the system.
  explicit Buffer(int64_t bytes, std::shared_ptr<Allocator> allocator = nullptr);

  std::byte* data() const { return memory_.get(); }
  int64_t size() const { return memory_ ? memory_.get_deleter().bytes : 0; }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(memory_.get());
  }

 private:
  struct Release {
    std::shared_ptr<Allocator> allocator;
    std::shared_ptr<Budget> budget;
    int64_t bytes;
    void operator()(std::byte* memory) const;
  };

  std::unique_ptr<std::byte, Release> memory_;
};

}  // namespace wrenlite

#pragma once

#include <string_view>

#include "lite-c/onnxruntime/objects.h"

namespace wrenlite::ort {

const MemoryInfo& cpu_memory();
void require_cpu_memory(const MemoryInfo& info);

struct ReturnToAllocator {
  void operator()(void* memory) const;

  Allocator* allocator;
};

/// Goes back to its allocator unless it is released to the caller.
template <class T>
using Allocated = std::unique_ptr<T[], ReturnToAllocator>;

/// Null for no bytes.
void* allocate_bytes(Allocator& allocator, size_t bytes);

template <class T>
Allocated<T> allocate(Allocator& allocator, size_t count) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
  return {static_cast<T*>(allocate_bytes(allocator, count * sizeof(T))), {&allocator}};
}

/// With a 0 after it.
Allocated<char> copy_text(std::string_view text, Allocator& allocator);

}  // namespace wrenlite::ort

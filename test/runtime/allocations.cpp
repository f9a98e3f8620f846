// A program that uses this must be linked with --wrap=posix_memalign and --wrap=_Znwm (operator
// new).

#include "test/runtime/allocations.h"

#include <atomic>
#include <cstddef>

namespace {
std::atomic<int64_t> count;
}

int64_t wrenlite::test::allocation_count() { return count; }

extern "C" {

void* __real__Znwm(size_t bytes);
int __real_posix_memalign(void** memory, size_t alignment, size_t bytes);

void* __wrap__Znwm(size_t bytes) {
  ++count;
  return __real__Znwm(bytes);
}

int __wrap_posix_memalign(void** memory, size_t alignment, size_t bytes) {
  ++count;
  return __real_posix_memalign(memory, alignment, bytes);
}
}

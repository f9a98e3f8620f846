// The compiler brackets the initialisation of each function-local static with the C++ ABI's guard
// functions. The child of a fork in between would wait for ever for a thread that it lacks, so the
// libraries call these wrappers instead: see build_scripts/cmake/static_guards.cmake.

#include "dnn/core/process.h"

extern "C" {

int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard);
void __real___cxa_guard_abort(void* guard);

int __wrap___cxa_guard_acquire(void* guard) {
  wrenlite::platform::ForkDelay::begin();
  const int must_initialize = __real___cxa_guard_acquire(guard);
  if (must_initialize == 0) wrenlite::platform::ForkDelay::end();
  return must_initialize;
}

void __wrap___cxa_guard_release(void* guard) {
  __real___cxa_guard_release(guard);
  wrenlite::platform::ForkDelay::end();
}

void __wrap___cxa_guard_abort(void* guard) {
  __real___cxa_guard_abort(guard);
  wrenlite::platform::ForkDelay::end();
}
}

// The edge of the C ABI: exceptions stop here, and pointers are checked before use.
#pragma once

#include <span>
#include <string>

#include "dnn/core/error.h"

namespace wrenlite::c {

/// Makes the exception that is being handled the last error.
void record_current_exception() noexcept;

/// The result of a C function whose work is `body`.
template <class Body>
int guard(const Body& body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    record_current_exception();
    return -1;
  }
}

template <class Pointer>
Pointer not_null(Pointer pointer, const char* what) {
  require(pointer != nullptr, "{} is null", what);
  return pointer;
}

/// A C function that gives what `get` returns. `get` is not called if `result` is null.
template <class T, class Get>
int guard_result(T* result, const Get& get) noexcept {
  return guard([&] {
    not_null(result, "the pointer for the result");
    *result = get();
  });
}

/// An empty array may have any address, as Rust's do.
template <class T>
std::span<T> array_of(T* first, int64_t count, const char* what) {
  require(count >= 0, "{} has a negative length", what);
  return count == 0 ? std::span<T>() : std::span(not_null(first, what), count);
}

}  // namespace wrenlite::c

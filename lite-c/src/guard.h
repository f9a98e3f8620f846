// The edge of the C ABI: exceptions stop here, and pointers are checked before use.
#pragma once

#include <span>
#include <string>

#include "dnn/core/error.h"

namespace wrenlite::c {

/// Makes the exception that is being handled the last error. A Failure without a kind gets `kind`.
void record_current_exception(ErrorKind kind) noexcept;

/// The result of a C function whose work is `body`. Unless an error says otherwise, the caller's
/// arguments are at fault.
template <ErrorKind kDefault = ErrorKind::bad_input, class Body>
int guard(const Body& body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    record_current_exception(kDefault);
    return -1;
  }
}

/// The same for a function that writes a file, where the system is the likelier cause.
template <class Body>
int guard_writing(const Body& body) noexcept {
  return guard<ErrorKind::unspecified>(body);
}

template <class Pointer>
Pointer not_null(Pointer pointer, const char* what) {
  if (pointer == nullptr) fail_as(ErrorKind::bad_input, "{} is null", what);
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

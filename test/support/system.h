// What tests need of the system, and the library does not.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace wrenlite::test {

/// Sets an environment variable for as long as it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ~ScopedVariable();
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> old_value_;
};

size_t page_size();

/// Makes any access to a page of platform::reserve_pages() crash, except in WebAssembly.
bool forbid_page(void* page);

}  // namespace wrenlite::test

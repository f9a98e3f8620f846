#include "test/support/system.h"

#include <cstdlib>

#if defined(_WIN32)
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace wrenlite::test {
namespace {

void set_variable(const char* name, const std::optional<std::string>& value) {
#if defined(_WIN32)
  _putenv_s(name, value.value_or("").c_str());
#else
  value ? setenv(name, value->c_str(), /*replace=*/1) : unsetenv(name);
#endif
}

}  // namespace

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
  if (const char* old_value = std::getenv(name)) old_value_ = old_value;
  set_variable(name, value);
}

ScopedVariable::~ScopedVariable() { set_variable(name_, old_value_); }

#if defined(_WIN32)
size_t page_size() { return 4096; }

bool forbid_page(void* page) { return VirtualFree(page, page_size(), MEM_DECOMMIT); }
#else
size_t page_size() { return sysconf(_SC_PAGESIZE); }

bool forbid_page(void* page) { return mprotect(page, page_size(), PROT_NONE) == 0; }
#endif

}  // namespace wrenlite::test

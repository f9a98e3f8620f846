#pragma once

#include <cstdint>

namespace wrenlite::test {

/// How often this program has used operator new, or asked the system for a Buffer.
int64_t allocation_count();

}  // namespace wrenlite::test

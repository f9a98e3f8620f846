// What the operating system knows of this process and its processor.
#pragma once

#include <cstdint>
#include <string>

namespace wrenlite::tool {

/// The most that has been resident so far, with the pages of mapped files.
int64_t peak_memory_bytes();
std::string processor_name();

}  // namespace wrenlite::tool

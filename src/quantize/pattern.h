#pragma once

#include <string_view>

namespace wrenlite::quantize {

/// Whether a shell pattern matches all of a name, byte by byte, as POSIX's fnmatch() without flags
/// has it: `*`, `?`, sets such as `[a-c]`, `[!0]` and `[[:digit:]]`, and `\` to quote.
bool matches_pattern(std::string_view pattern, std::string_view name);

}  // namespace wrenlite::quantize

#pragma once

#include <fmt/core.h>

// fmt::format() has moved here. In older versions it is in core.h, which compiles much faster.
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

namespace wrenlite {

/// The text of a fmt::format_string.
template <class FormatString>
fmt::string_view format_text(const FormatString& message) {
#if FMT_VERSION >= 100000
  return message.get();
#else
  return message;
#endif
}

}  // namespace wrenlite

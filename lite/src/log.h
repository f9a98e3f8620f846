#pragma once

#include "dnn/core/format.h"
#include "lite/common_enum_c.h"

namespace wrenlite {

void log_message(LiteLogLevel level, fmt::string_view message, fmt::format_args args) noexcept;

/// Writes a line to stderr if the log level allows it. ERROR cannot be turned off, so it is only
/// for a failure that would otherwise go unheard.
template <class... Args>
void log(LiteLogLevel level, fmt::format_string<const Args&...> message, const Args&... args) {
  log_message(level, format_text(message), fmt::make_format_args(args...));
}

}  // namespace wrenlite

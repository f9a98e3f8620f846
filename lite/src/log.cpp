#include "lite/src/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <cstdio>

#include "dnn/core/error.h"
#include "dnn/core/platform/host.h"
#include "dnn/core/process.h"
#include "dnn/core/selection.h"
#include "lite/global.h"

namespace wrenlite {
namespace {

static_assert(static_cast<int>(platform::Severity::error) == ERROR);

std::atomic<LiteLogLevel> lowest_level = ERROR;

/// Made for the first line that is printed, and kept out of spdlog's registry, which the host may
/// use. It is never destroyed, since the host may call us from its own destructors.
[[maybe_unused]] spdlog::logger& logger() {
  static spdlog::logger* const instance = [] {
    auto* made = new spdlog::logger("wrenlite", std::make_shared<spdlog::sinks::stderr_sink_st>());
    made->set_pattern("[%T %n %l] %v");
    made->set_level(spdlog::level::trace);
    return made;
  }();
  return *instance;
}

}  // namespace

void log_message(LiteLogLevel level, fmt::string_view message, fmt::format_args args) noexcept {
  if (level < lowest_level) return;
  [[maybe_unused]] constexpr spdlog::level::level_enum kLevels[] = {
      spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  try {
    const std::string line = fmt::vformat(message, args);
    platform::write_to_system_log(static_cast<platform::Severity>(level), line.c_str());
    if constexpr (is_selected("feature", "diagnostics")) {
      // Not spdlog's own lock, which a forked child could inherit taken.
      static platform::ProcessMutex mutex;
      const std::lock_guard lock(mutex);
      logger().log(kLevels[level], spdlog::string_view_t(line));
    } else {
      std::fprintf(stderr, "[wrenlite] %s\n", line.c_str());  // spdlog would add 50 KB
    }
  } catch (const std::bad_alloc&) {
    // The line is lost, but the call that wrote it goes on.
  }
}

}  // namespace wrenlite

void lite::set_log_level(LiteLogLevel level) {
  wrenlite::require(static_cast<unsigned>(level) <= ERROR, "{} is not a LiteLogLevel",
                    static_cast<int>(level));
  wrenlite::lowest_level = level;
}

LiteLogLevel lite::get_log_level() { return wrenlite::lowest_level; }

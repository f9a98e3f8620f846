#include <algorithm>
#include <array>
#include <mutex>
#include <string_view>

#include "dnn/core/process.h"
#include "lite-c/src/guard.h"
#include "lite-c/wrenlite_c.h"
#include "lite/src/log.h"

namespace wrenlite::c {
namespace {

/// Of fixed size, so that running out of memory can be reported, and so that no thread is left with
/// a destructor to call in a library that has been unloaded.
struct LastError {
  ErrorCode code = OK;
  ErrorKind kind = ErrorKind::unspecified;
  std::array<char, 8192> text{};
};

thread_local LastError own_error;
/// Whether own_error came from this thread, and is not a copy of another thread's.
thread_local bool has_own_error = false;
// A future may ask for the error on another thread than the one that failed.
platform::ProcessMutex latest_mutex;
LastError latest_error;

/// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
size_t sequence_length(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return lead == 0 ? 0 : 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  const int lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const int highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < lowest || byte(1) > highest) return 0;
  for (size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

/// Messages quote names from models, but the Python and Rust clients fail on anything but UTF-8.
void record(ErrorCode code, ErrorKind kind, std::string_view message) {
  log(WARN, "{}", message);
  own_error = {code, kind};
  has_own_error = true;
  message = message.substr(0, own_error.text.size() - 1);
  for (size_t i = 0; i < message.size();) {
    const size_t length = sequence_length(message.substr(i));
    if (length == 0) own_error.text[i++] = '?';
    std::copy_n(message.begin() + i, length, own_error.text.begin() + i);
    i += length;
  }
  const std::lock_guard lock(latest_mutex);
  latest_error = own_error;
}

const LastError& last_error() {
  if (!has_own_error) {
    const std::lock_guard lock(latest_mutex);
    own_error = latest_error;
  }
  return own_error;
}

}  // namespace

void record_current_exception(ErrorKind kind) noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    record(LITE_INTERNAL_ERROR, ErrorKind::out_of_memory, "out of memory");
  } catch (Failure& failure) {
    failure.set_default_kind(kind);
    record(LITE_INTERNAL_ERROR, failure.kind(), failure.what());
  } catch (const std::exception& error) {
    record(LITE_INTERNAL_ERROR, ErrorKind::unspecified, error.what());
  } catch (...) {
    record(LITE_UNKNOWN_ERROR, ErrorKind::unspecified,
           "a callback threw an exception of unknown type");
  }
}

}  // namespace wrenlite::c

using namespace wrenlite::c;

const char* LITE_get_last_error() { return last_error().text.data(); }

ErrorCode LITE_get_last_error_code() { return last_error().code; }

static_assert(WRENLITE_ERROR_CANCELLED == static_cast<int>(wrenlite::ErrorKind::cancelled));

WrenliteErrorKind wrenlite_get_last_error_kind() {
  return static_cast<WrenliteErrorKind>(last_error().kind);
}

void LITE_clear_last_error() {
  has_own_error = false;
  const std::lock_guard lock(latest_mutex);
  latest_error = {};
}

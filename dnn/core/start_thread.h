#pragma once

#include <system_error>
#include <thread>
#include <utility>

#include "dnn/core/error.h"
#include "dnn/core/platform/host.h"

namespace wrenlite {

/// The system's own message does not say what it is short of.
template <class Body>
std::thread start_thread(Body body) try {
  platform::stay_loaded();
  return std::thread(std::move(body));
} catch (const std::system_error& error) {
  fail_as(ErrorKind::out_of_memory, "cannot start a thread: {}", error.what());
}

}  // namespace wrenlite

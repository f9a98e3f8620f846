#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace wrenlite {

/// Whatever a model, an input or a caller can get wrong. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_error(fmt::string_view message, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> message, const Args&... args) {
  throw_error(message, fmt::make_format_args(args...));
}

template <class... Args>
void require(bool condition, fmt::format_string<const Args&...> message, const Args&... args) {
  if (!condition) [[unlikely]] {
    throw_error(message, fmt::make_format_args(args...));
  }
}

/// Runs `body`, and puts what `context` returns in front of the message of any Error it throws.
template <class Context, class Body>
decltype(auto) with_context(const Context& context, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail("{}: {}", context(), error.what());
  }
}

/// Types with a `describe` function beside them can be arguments of messages.
template <class T>
concept Describable = requires(const T& value) {
  std::string(describe(value));
};

}  // namespace wrenlite

template <wrenlite::Describable T>
struct fmt::formatter<T> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(const T& value, format_context& context) const {
    return fmt::format_to(context.out(), "{}", describe(value));
  }
};

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "dnn/core/format.h"

namespace wrenlite {

/// WrenliteErrorKind has the same values.
enum class ErrorKind : uint8_t {
  /// Most errors start with this, and take the kind of their phase: see with_default_kind().
  unspecified,
  bad_input,
  bad_model,
  unsupported,
  out_of_memory,
  timed_out,
  cancelled
};

/// The base of the engine's exceptions.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, ErrorKind kind = ErrorKind::unspecified)
      : runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }
  void set_default_kind(ErrorKind kind) {
    if (kind_ == ErrorKind::unspecified) kind_ = kind;
  }

 private:
  ErrorKind kind_;
};

/// Whatever a model, an input or a caller can get wrong. The message names the cause.
class Error : public Failure {
 public:
  using Failure::Failure;
};

[[noreturn]] void throw_error(fmt::string_view message, fmt::format_args args);
[[noreturn]] void throw_error(fmt::string_view message, fmt::format_args args, ErrorKind kind);
/// Throws `error` again, with the one argument in `context` before its message.
[[noreturn]] void throw_in_context(fmt::format_args context, const Error& error);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> message, const Args&... args) {
  throw_error(format_text(message), fmt::make_format_args(args...));
}

template <class... Args>
void require(bool condition, fmt::format_string<const Args&...> message, const Args&... args) {
  if (!condition) [[unlikely]] {
    throw_error(format_text(message), fmt::make_format_args(args...));
  }
}

template <class... Args>
[[noreturn]] void fail_as(ErrorKind kind, fmt::format_string<const Args&...> message,
                          const Args&... args) {
  throw_error(format_text(message), fmt::make_format_args(args...), kind);
}

/// For what is valid, but beyond this library, build or device.
template <class... Args>
[[noreturn]] void fail_unsupported(fmt::format_string<const Args&...> message,
                                   const Args&... args) {
  throw_error(format_text(message), fmt::make_format_args(args...), ErrorKind::unsupported);
}

template <class... Args>
void require_supported(bool condition, fmt::format_string<const Args&...> message,
                       const Args&... args) {
  if (!condition) [[unlikely]] {
    throw_error(format_text(message), fmt::make_format_args(args...), ErrorKind::unsupported);
  }
}

/// Runs `body`, and gives `kind` to any Error from it that has none.
template <class Body>
decltype(auto) with_default_kind(ErrorKind kind, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.set_default_kind(kind);
    throw;
  }
}

/// Runs `body`, and puts what `context` returns in front of the message of any Error it throws.
template <class Context, class Body>
decltype(auto) with_context(const Context& context, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    const auto& text = context();
    throw_in_context(fmt::make_format_args(text), error);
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
    auto out = context.out();
    for (const char c : std::string(describe(value))) *out++ = c;
    return out;
  }
};

#include "dnn/core/error.h"

namespace wrenlite {

void throw_error(fmt::string_view message, fmt::format_args args) {
  throw_error(message, args, ErrorKind::unspecified);
}

void throw_error(fmt::string_view message, fmt::format_args args, ErrorKind kind) {
  throw Error(fmt::vformat(message, args), kind);
}

void throw_in_context(fmt::format_args context, const Error& error) {
  fail_as(error.kind(), "{}: {}", fmt::vformat("{}", context), error.what());
}

}  // namespace wrenlite

#pragma once

#include <stdexcept>

#include "lite-c/onnxruntime/objects.h"

namespace wrenlite::ort {

/// For the codes that no ErrorKind stands for. An Error without a kind is an invalid argument.
struct CodedError : std::runtime_error {
  CodedError(Code its_code, const std::string& message) : runtime_error(message), code(its_code) {}

  Code code;
};

/// Throws the last error of Wrenlite's C API, unless one of its functions has returned 0.
void check(int status);

/// Its message starts with the name of the entry that has this position in the table.
Status* status_of_current_exception(size_t entry) noexcept;
Status* status_of_missing_entry(size_t entry) noexcept;

}  // namespace wrenlite::ort

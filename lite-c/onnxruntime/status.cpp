#include "lite-c/onnxruntime/status.h"

#include "lite-c/onnxruntime/entries.h"

namespace wrenlite::ort {
namespace {

constexpr const char* kEntryNames[] = {
#define WRENLITE_ORT_ENTRY(kind, name) #name,
#include "lite-c/onnxruntime/table.inc"
};

std::string name_of_entry(size_t entry) {
  return entry < std::size(kEntryNames) ? kEntryNames[entry]
                                        : "entry " + std::to_string(entry) + " of OrtApi";
}

/// Stands for a status that there is no memory for.
const char kOutOfMemory[] = "out of memory";

Code code_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::unspecified:
    case ErrorKind::bad_input: return Code::invalid_argument;
    case ErrorKind::bad_model: return Code::invalid_protobuf;
    case ErrorKind::unsupported: return Code::not_implemented;
    default: return Code::failure;
  }
}

Status* make_status(Code code, const auto& make_message) noexcept {
  try {
    return Object::give_to_caller(std::make_unique<Status>(code, make_message()));
  } catch (const std::bad_alloc&) {
    return reinterpret_cast<Status*>(const_cast<char*>(kOutOfMemory));
  }
}

const Status* status_or_null(const void* handle) {
  return static_cast<const Status*>(Object::find(handle, typeid(Status)));
}

}  // namespace

void check(int status) {
  if (status == 0) return;
  const auto kind = static_cast<ErrorKind>(wrenlite_get_last_error_kind());
  if (kind == ErrorKind::unspecified) throw CodedError(Code::failure, LITE_get_last_error());
  throw Error(LITE_get_last_error(), kind);
}

Status* status_of_current_exception(size_t entry) noexcept {
  const auto status = [&](Code code, const char* message) {
    return make_status(code, [&] { return name_of_entry(entry) + ": " + message; });
  };
  try {
    throw;
  } catch (const CodedError& error) {
    return status(error.code, error.what());
  } catch (const Failure& error) {
    return status(code_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return status(Code::failure, kOutOfMemory);
  } catch (const std::exception& error) {
    return status(Code::failure, error.what());
  } catch (...) {
    return status(Code::failure, "an allocator threw an exception of unknown type");
  }
}

Status* status_of_missing_entry(size_t entry) noexcept {
  return make_status(Code::not_implemented,
                     [&] { return name_of_entry(entry) + " is not implemented in Wrenlite"; });
}

Status* CreateStatus(Code code, const char* message) {
  return make_status(code, [&] { return message != nullptr ? message : ""; });
}

Code GetErrorCode(const void* status) {
  const Status* found = status_or_null(status);
  return found != nullptr ? found->code : status == nullptr ? Code::ok : Code::failure;
}

const char* GetErrorMessage(const void* status) {
  if (const Status* found = status_or_null(status)) return found->message.c_str();
  return status == nullptr ? "" : status == kOutOfMemory ? kOutOfMemory : "the handle is no status";
}

}  // namespace wrenlite::ort

// Compiles only if our table agrees with ONNX Runtime's own header: in each entry's position, in
// how its parameters and result are passed, and in the constants.

#include <onnxruntime_c_api.h>

#include <array>
#include <cstddef>

#include "lite-c/onnxruntime/c_function.h"
#include "lite-c/onnxruntime/entries.h"

namespace wrenlite::ort {
namespace {

/// Pointers to numbers or enums must also agree in what they point to.
template <class T>
constexpr size_t kind_of() {
  using Target = std::remove_pointer_t<T>;
  if constexpr (std::is_void_v<T>) {
    return 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    return 50;
  } else if constexpr (!std::is_pointer_v<T>) {
    return sizeof(T);
  } else if constexpr (std::is_arithmetic_v<Target> || std::is_enum_v<Target>) {
    // Text is also passed as void*.
    return sizeof(Target) == 1 ? 100 : 100 + sizeof(Target);
  } else {
    return 100;
  }
}

template <class Result, class... Parameters>
constexpr std::array<size_t, 12> kinds_of(Result (*)(Parameters...)) {
  return {kind_of<Result>(), kind_of<Parameters>()...};
}

template <class Result, class... Parameters>
constexpr bool returns_status(Result (*)(Parameters...)) {
  return std::is_same_v<Result, OrtStatus*>;
}

enum Position : uint16_t {
#define WRENLITE_ORT_ENTRY(kind, name) at_##name,
#include "lite-c/onnxruntime/table.inc"
};

#define THEIRS(name) \
  decltype(Api::name) {}
#define AGREES_OURS(name) kinds_of(THEIRS(name)) == kinds_of(CFunction<0, name>::with_status())
#define AGREES_DIRECT(name) kinds_of(THEIRS(name)) == kinds_of(&CFunction<0, name>::direct)
#define AGREES_MISSING(name) returns_status(THEIRS(name))
#define AGREES_INERT(name) !returns_status(THEIRS(name))

/// An older header lacks the last entries, but it has none that we lack.
template <class Api>
constexpr size_t count_agreeing_entries() {
  size_t count = 0;
#define WRENLITE_ORT_ENTRY(kind, name)                               \
  if constexpr (requires { &Api::name; }) {                          \
    static_assert(offsetof(Api, name) == at_##name * sizeof(void*)); \
    static_assert(AGREES_##kind(name), #name);                       \
    ++count;                                                         \
  }
#include "lite-c/onnxruntime/table.inc"
  return count;
}

static_assert(count_agreeing_entries<OrtApi>() == sizeof(OrtApi) / sizeof(void*));

static_assert(offsetof(Allocator, allocate) == offsetof(OrtAllocator, Alloc));
static_assert(offsetof(Allocator, free) == offsetof(OrtAllocator, Free));
static_assert(offsetof(Allocator, info) == offsetof(OrtAllocator, Info));
static_assert(offsetof(CudaSettings, gpu) == offsetof(OrtCUDAProviderOptions, device_id));
static_assert(OrtHardwareDeviceType_CPU == 0);
static_assert(std::is_same_v<PathChar, ORTCHAR_T>);
static_assert(Code::failure == Code{ORT_FAIL});
static_assert(Code::invalid_argument == Code{ORT_INVALID_ARGUMENT});
static_assert(Code::no_such_file == Code{ORT_NO_SUCHFILE});
static_assert(Code::invalid_protobuf == Code{ORT_INVALID_PROTOBUF});
static_assert(Code::not_implemented == Code{ORT_NOT_IMPLEMENTED});
static_assert(Code::load_cancelled == Code{ORT_MODEL_LOAD_CANCELED});
static_assert(ValueKind::sequence == ValueKind{ONNX_TYPE_SEQUENCE});
static_assert(ValueKind::map == ValueKind{ONNX_TYPE_MAP});
static_assert(Device::gpu == Device{OrtMemoryInfoDeviceType_GPU});

}  // namespace
}  // namespace wrenlite::ort

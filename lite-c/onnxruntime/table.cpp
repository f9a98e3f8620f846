// The library's two exports, and the table of functions that they lead to.

#include <array>

#include "lite-c/onnxruntime/c_function.h"
#include "lite-c/onnxruntime/entries.h"

namespace wrenlite::ort {
namespace {

/// Some clients refuse a library that is older than their header.
constexpr const char* kVersionText = "1.32.0";
/// A table only ever grows, by ten entries or so in a release. This leaves room for those to come.
constexpr size_t kTableSize = 640;

enum Position : uint16_t {
#define WRENLITE_ORT_ENTRY(kind, name) at_##name,
#include "lite-c/onnxruntime/table.inc"
};

using AnyFunction = void (*)();

// These two are called with any arguments. That is harmless where the caller removes them from the
// stack, as it does everywhere but on 32-bit Windows.
template <size_t Entry>
Status* missing() noexcept {
  return status_of_missing_entry(Entry);
}

int64_t nothing() noexcept { return 0; }

using Table = std::array<AnyFunction, kTableSize>;

template <size_t... Entry>
Table make_table(std::index_sequence<Entry...>) {
  Table table = {reinterpret_cast<AnyFunction>(&missing<Entry>)...};
#define WRENLITE_ORT_ENTRY(kind, name) WRENLITE_ORT_##kind(name)
#define WRENLITE_ORT_SET(name, function) table[at_##name] = reinterpret_cast<AnyFunction>(function);
#define WRENLITE_ORT_OURS(name) WRENLITE_ORT_SET(name, (CFunction<at_##name, name>::with_status()))
#define WRENLITE_ORT_DIRECT(name) WRENLITE_ORT_SET(name, (&CFunction<at_##name, name>::direct))
#define WRENLITE_ORT_INERT(name) WRENLITE_ORT_SET(name, &nothing)
#define WRENLITE_ORT_MISSING(name)
#include "lite-c/onnxruntime/table.inc"
  return table;
}

const Table* table_of_version(uint32_t version) noexcept {
  static const Table table = make_table(std::make_index_sequence<kTableSize>());
  return version >= 1 && version <= WRENLITE_ORT_NEWEST_VERSION ? &table : nullptr;
}

struct ApiBase {
  decltype(&table_of_version) table;
  const char* (*version_text)();
};

constexpr ApiBase kApiBase = {table_of_version, [] { return kVersionText; }};

}  // namespace
}  // namespace wrenlite::ort

extern "C" {

LITE_API const void* OrtGetApiBase() { return &wrenlite::ort::kApiBase; }

LITE_API void* OrtSessionOptionsAppendExecutionProvider_CPU(const void* options, int uses_arena) {
  using namespace wrenlite::ort;
  using Function = CFunction<at_SessionOptionsAppendExecutionProvider, hint<SessionOptions&, int>>;
  return Function::with_status()(options, uses_arena);
}
}

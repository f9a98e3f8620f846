// What ONNX Runtime's handles stand for here. Only the enums' values, Allocator and CudaSettings
// are fixed by its ABI; everything else is opaque to callers.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lite-c/onnxruntime/handle.h"
#include "lite-c/wrenlite_c.h"

namespace wrenlite::ort {

// NOLINTBEGIN(performance-enum-size): callers pass these as C enums.
enum class Code : int {
  ok = 0,
  failure = 1,
  invalid_argument = 2,
  no_such_file = 3,
  invalid_protobuf = 7,
  not_implemented = 9,
  load_cancelled = 12,
};

/// ONNX's own numbers. tensors.cpp has the others.
enum class Element : int { undefined = 0, float32 = 1, int64 = 7, string = 8 };

enum class ValueKind : int { tensor = 1, sequence = 2, map = 3 };

enum class Device : int { cpu = 0, gpu = 1 };
// NOLINTEND(performance-enum-size)

struct Status final : Object {
  Status(Code its_code, std::string its_message)
      : code(its_code), message(std::move(its_message)) {}

  Code code;
  std::string message;
};

/// An option that another thread may raise during a call, for wrenlite_read_flag.
struct Flag {
  Flag() = default;
  Flag(const Flag& other) : is_raised(other.is_raised.load()) {}

  mutable std::atomic<int> is_raised = 0;
};

using Texts = std::map<std::string, std::string, std::less<>>;

// ---- Options ----

struct ThreadingOptions final : Object {
  int threads = 0;
};

struct Env final : Object {
  /// For the sessions that have none of their own.
  int threads = 0;
};

struct SessionOptions final : Object {
  /// 0 is one for each core.
  int threads = 0;
  bool uses_threads_of_env = false;
  bool optimizes = true;
  std::optional<int> gpu;
  Texts config;
  /// By the name of an axis.
  std::map<std::string, int64_t, std::less<>> fixed_extents;
  Flag cancels_load;
  // Hints that can be read back.
  int execution_mode = 0;
  bool has_memory_pattern = true;
};

struct RunOptions final : Object {
  Flag terminates;
  // Hints that can be read back.
  int log_verbosity = 0;
  int log_severity = -1;
  std::string tag;
  Texts config;
};

struct KeyValuePairs final : Object {
  Texts texts;
  /// They point into `texts`.
  std::vector<const char*> keys;
  std::vector<const char*> values;
};

/// The start of a struct that the caller fills. The rest of it is hints.
struct CudaSettings {
  int gpu = 0;
};

struct CudaOptions final : Object {
  CudaSettings settings;
};

/// Both the provider's device and the hardware behind it.
struct CpuDevice final : Object {
  KeyValuePairs no_pairs;
};

// These two steer only ONNX Runtime's own memory.
struct ArenaConfig final : Object {};
struct PrepackedWeights final : Object {};

// ---- Memory ----

struct MemoryInfo final : Object {
  std::string name = "Cpu";
  Device device = Device::cpu;
  int device_id = 0;
  int allocator_type = 0;
  int memory_type = 0;
  int device_memory_type = 0;
  uint32_t vendor = 0;
};

/// Callers read ours, and may pass their own.
struct Allocator {
  uint32_t version;
  void* (*allocate)(Allocator* self, size_t bytes);
  void (*free)(Allocator* self, void* memory);
  const MemoryInfo* (*info)(const Allocator* self);
};

// ---- Types and values ----

struct TensorInfo final : Object {
  Element element = Element::undefined;
  bool has_shape = true;
  /// An open extent is -1.
  std::vector<int64_t> shape;
  /// None, or one for each axis.
  std::vector<std::string> axis_names;
};

/// It also serves as the handle of a sequence's or a map's type.
struct TypeInfo final : Object {
  ValueKind kind = ValueKind::tensor;
  /// For a map, the type of its keys.
  TensorInfo tensor;
  /// Of a sequence's items or a map's values.
  std::shared_ptr<const TypeInfo> inner;
};

/// What a Value refers to. Bindings, and the handles made from them, share it.
struct Content {
  ValueKind kind = ValueKind::tensor;
  /// Of a tensor, or of the tensors in a sequence.
  Element element = Element::undefined;
  std::vector<int64_t> shape;
  size_t count = 0;
  /// Numbers. It owns nothing if they are in the caller's memory.
  std::shared_ptr<void> memory;
  std::vector<std::string> strings;
  /// A sequence's items, or a map's sorted keys and its values.
  std::vector<std::shared_ptr<Content>> parts;
};

using SharedContent = std::shared_ptr<Content>;

struct Value final : Object {
  explicit Value(SharedContent shared) : content(std::move(shared)) {}

  SharedContent content;
};

// ---- Sessions ----

struct Port {
  /// How the engine holds it: see encoding.h.
  enum class Encoding : uint8_t { plain, strings, maps, sequence };

  size_t array_count() const { return encoding == Encoding::sequence ? 2 : 1; }

  std::string name;
  TypeInfo type;
  Encoding encoding = Encoding::plain;
  /// Its position among the engine's ports.
  size_t first_array = 0;
  /// If not, the shape is only an example.
  bool shape_is_binding = true;
  /// What the engine's numbers stand for in a tensor of strings, or the sorted keys of ZipMap's
  /// maps.
  SharedContent labels;
  /// For each of those keys.
  std::vector<size_t> columns;
  /// For an input of strings.
  std::unordered_map<std::string_view, int64_t> label_positions;
};

struct Ports {
  std::vector<Port> list;
  std::unordered_map<std::string_view, size_t> positions;
  size_t array_count = 0;
};

struct Session final : Object {
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() override {
    if (model != nullptr) wrenlite_close(model);
  }

  WrenliteModel model = nullptr;
  /// Those that must be fed, and then those that override an initializer.
  Ports inputs;
  size_t required_inputs = 0;
  Ports outputs;
};

struct Metadata final : Object {
  std::string producer;
  std::string graph_name;
  std::string domain;
  std::string description;
  std::string graph_description;
  int64_t version = 0;
  Texts custom;
};

struct Binding final : Object {
  struct Bound {
    std::string name;
    /// Null for an output that no run has made yet.
    SharedContent content;
    bool is_made_by_run = false;
  };

  std::vector<Bound> inputs;
  std::vector<Bound> outputs;
};

}  // namespace wrenlite::ort

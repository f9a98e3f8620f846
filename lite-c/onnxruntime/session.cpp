// Opening a model, and describing its inputs and outputs.

#include <algorithm>

#include "dnn/core/platform/files.h"
#include "lite-c/onnxruntime/encoding.h"
#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/memory.h"
#include "lite-c/onnxruntime/status.h"
#include "lite-c/onnxruntime/tensors.h"
#include "lite-c/src/guard.h"

namespace wrenlite::ort {
namespace {

constexpr Text kExternalDataFolder = "session.model_external_initializers_file_folder_path";

using ListPorts = decltype(&wrenlite_get_inputs);
using ListLabels = decltype(&wrenlite_get_input_labels);

Port port_from(const WrenlitePort& declared, const SessionOptions& options) {
  Port port{.name = declared.name, .shape_is_binding = declared.shape_is_example == 0};
  TensorInfo& tensor = port.type.tensor;
  if (declared.has_data_type != 0) tensor.element = element_of(declared.data_type);
  tensor.has_shape = declared.rank >= 0;
  for (int axis = 0; axis < declared.rank; ++axis) {
    const Text name = declared.axis_names[axis] != nullptr ? declared.axis_names[axis] : "";
    const auto fixed = options.fixed_extents.find(name);
    const bool is_fixed = !name.empty() && fixed != options.fixed_extents.end();
    tensor.shape.push_back(is_fixed ? fixed->second : declared.shape[axis]);
    tensor.axis_names.emplace_back(is_fixed ? "" : name);
  }
  return port;
}

void add_ports(Ports& ports, WrenliteModel model, ListPorts list, ListLabels list_labels,
               const SessionOptions& options) {
  size_t count = 0;
  check(list(model, &count, nullptr));
  std::vector<WrenlitePort> declared(count);
  check(list(model, nullptr, declared.data()));
  for (size_t index = 0; index < declared.size(); ++index) {
    Port& port = ports.list.emplace_back(port_from(declared[index], options));
    port.first_array = ports.array_count + index;
    if (index + 1 < declared.size() && declared[index + 1].name == port.name + ":shapes") {
      set_sequence(port);
      ++index;
      continue;
    }
    if (list_labels == nullptr) continue;
    WrenliteLabelUse use = WRENLITE_LABELS_NONE;
    check(list_labels(model, index, &use, &count, nullptr));
    std::vector<WrenliteLabel> labels(count);
    check(list_labels(model, index, nullptr, nullptr, labels.data()));
    set_labels(port, use, labels);
  }
  ports.array_count += declared.size();
  ports.positions.clear();
  for (size_t index = 0; const Port& port : ports.list) ports.positions.emplace(port.name, index++);
}

/// `open` calls one of the wrenlite_open functions.
Owned<Session> open_session(const Env& env, const SessionOptions* given, const auto& open) {
  const SessionOptions defaults;
  const SessionOptions& options = given != nullptr ? *given : defaults;
  const int threads = options.uses_threads_of_env ? env.threads : options.threads;
  std::atomic<int>& is_cancelled = options.cancels_load.is_raised;
  const WrenliteSettings settings = {.threads = threads > 0 ? threads : WRENLITE_ALL_CORES,
                                     .use_gpu = options.gpu.has_value(),
                                     .gpu = options.gpu.value_or(0),
                                     .skip_optimization = !options.optimizes,
                                     .interrupt = wrenlite_read_flag,
                                     .user_data = &is_cancelled};
  auto session = create<Session>();
  const int status = is_cancelled ? -1 : open(options, &settings, &session->model);
  if (is_cancelled) throw CodedError(Code::load_cancelled, "the load was cancelled");
  check(status);

  WrenliteModel model = session->model;
  add_ports(session->inputs, model, wrenlite_get_inputs, wrenlite_get_input_labels, options);
  session->required_inputs = session->inputs.list.size();
  add_ports(session->inputs, model, wrenlite_get_optional_inputs, nullptr, options);
  add_ports(session->outputs, model, wrenlite_get_outputs, wrenlite_get_output_labels, options);
  return session;
}

const Port& port_at(std::span<const Port> ports, const char* kind, size_t index) {
  require(index < ports.size(), "there is no {} {}: the model has {}", kind, index, ports.size());
  return ports[index];
}

const Port& input_at(const Session& session, size_t index) {
  return port_at(std::span(session.inputs.list).first(session.required_inputs), "input", index);
}

const Port& initializer_at(const Session& session, size_t index) {
  return port_at(std::span(session.inputs.list).subspan(session.required_inputs),
                 "overridable initializer", index);
}

const Port& output_at(const Session& session, size_t index) {
  return port_at(session.outputs.list, "output", index);
}

void list_cpu_memory(const MemoryInfo** infos, size_t count, size_t expected) {
  require(count == expected, "the model has {} of them, not {}", expected, count);
  std::ranges::fill(c::array_of(infos, count, "the list"), &cpu_memory());
}

}  // namespace

Owned<Session> CreateSession(const Env& env, const PathChar& path, const SessionOptions* options) {
  const std::filesystem::path file(&path);
  const std::string name = platform::to_string(file);
  if (std::error_code error; !exists(file, error) && !error)
    throw CodedError(Code::no_such_file, "there is no file " + name);
  return open_session(env, options, [&](const SessionOptions&, auto* settings, auto* model) {
    return wrenlite_open(name.c_str(), settings, model);
  });
}

Owned<Session> CreateSessionFromArray(const Env& env, const void* bytes, size_t size,
                                      const SessionOptions* options) {
  return open_session(env, options, [&](const SessionOptions& own, auto* settings, auto* model) {
    const auto folder = own.config.find(kExternalDataFolder);
    const bool has_folder = folder != own.config.end() && !folder->second.empty();
    return wrenlite_open_memory_in(bytes, size, has_folder ? folder->second.c_str() : nullptr,
                                   settings, model);
  });
}

Owned<Session> CreateSessionWithPrepackedWeightsContainer(const Env& env, const PathChar& path,
                                                          const SessionOptions* options,
                                                          PrepackedWeights*) {
  return CreateSession(env, path, options);
}

Owned<Session> CreateSessionFromArrayWithPrepackedWeightsContainer(const Env& env,
                                                                   const void* bytes, size_t size,
                                                                   const SessionOptions* options,
                                                                   PrepackedWeights*) {
  return CreateSessionFromArray(env, bytes, size, options);
}

size_t SessionGetInputCount(const Session& session) { return session.required_inputs; }
size_t SessionGetOutputCount(const Session& session) { return session.outputs.list.size(); }

size_t SessionGetOverridableInitializerCount(const Session& session) {
  return session.inputs.list.size() - session.required_inputs;
}

char* SessionGetInputName(const Session& session, size_t index, Allocator& allocator) {
  return copy_text(input_at(session, index).name, allocator).release();
}

char* SessionGetOutputName(const Session& session, size_t index, Allocator& allocator) {
  return copy_text(output_at(session, index).name, allocator).release();
}

char* SessionGetOverridableInitializerName(const Session& session, size_t index,
                                           Allocator& allocator) {
  return copy_text(initializer_at(session, index).name, allocator).release();
}

Owned<TypeInfo> SessionGetInputTypeInfo(const Session& session, size_t index) {
  return std::make_unique<TypeInfo>(input_at(session, index).type);
}

Owned<TypeInfo> SessionGetOutputTypeInfo(const Session& session, size_t index) {
  return std::make_unique<TypeInfo>(output_at(session, index).type);
}

Owned<TypeInfo> SessionGetOverridableInitializerTypeInfo(const Session& session, size_t index) {
  return std::make_unique<TypeInfo>(initializer_at(session, index).type);
}

void SessionGetMemoryInfoForInputs(const Session& session, const MemoryInfo** infos, size_t count) {
  list_cpu_memory(infos, count, SessionGetInputCount(session));
}

void SessionGetMemoryInfoForOutputs(const Session& session, const MemoryInfo** infos,
                                    size_t count) {
  list_cpu_memory(infos, count, SessionGetOutputCount(session));
}

char* SessionEndProfiling(Session&, Allocator& allocator) {
  return copy_text("", allocator).release();
}

}  // namespace wrenlite::ort

#include "lite/src/default_info.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "dnn/core/budget.h"
#include "dnn/core/error.h"
#include "dnn/core/process.h"
#include "graph/limits.h"

namespace wrenlite {
namespace {

using Json = nlohmann::json;
using MoreSettings = std::unordered_map<std::string, lite::LiteAny>;

// Json::dump() and Document recurse, so depth is limited.
constexpr int kMaxDepth = 100;

constexpr std::pair<std::string_view, LiteDeviceType> kDevices[] = {{"CPU", LITE_CPU},
                                                                    {"CUDA", LITE_CUDA},
                                                                    {"ATLAS", LITE_ATLAS},
                                                                    {"CAMBRICON", LITE_CAMBRICON},
                                                                    {"NPU", LITE_NPU}};
constexpr std::pair<std::string_view, LiteIOType> kIoTypes[] = {{"value", LITE_IO_VALUE},
                                                                {"shape", LITE_IO_SHAPE}};
constexpr std::pair<std::string_view, LiteDataType> kDataTypes[] = {
    {"float32", LITE_FLOAT}, {"float16", LITE_HALF}, {"int32", LITE_INT},
    {"int16", LITE_INT16},   {"int8", LITE_INT8},    {"uint8", LITE_UINT8}};

/// Before parsing, since the parser's own way to watch the depth takes quadratic time.
void check_depth(std::string_view text) {
  bool is_in_string = false;
  for (int64_t i = 0, depth = 0; i < std::ssize(text); ++i) {
    if (text[i] == '"') is_in_string = !is_in_string;
    if (is_in_string && text[i] == '\\')
      ++i;
    else if (!is_in_string && (text[i] == '[' || text[i] == '{'))
      ++depth;
    else if (!is_in_string && (text[i] == ']' || text[i] == '}'))
      --depth;
    require(depth <= kMaxDepth, "it nests more than {} deep", kMaxDepth);
  }
}

/// RC4 leaves zeros after the text.
void parse(std::string_view text, Json& root) {
  text = text.substr(0, text.find('\0'));
  check_depth(text);
  const platform::ForkDelay delay;  // A stream locks the global locale, if the host has set one.
  std::istringstream stream{std::string(text)};
  stream >> root;
  require((stream >> std::ws).eof(), "there is more text after the JSON value");
}

/// The destructor of a Json that has members allocates, and ends the process if that fails.
struct Document {
  Json root;

  ~Document() { clear(root); }

  static void clear(Json& json) {
    if (!json.is_structured()) return;
    for (Json& item : json) clear(item);
    json.clear();
  }
};

/// An empty object if it is absent.
const Json& member(const Json& object, const char* key) {
  static const auto* const absent = new Json(Json::object());
  return object.contains(key) ? object[key] : *absent;
}

/// Sets `target` if the key is there.
template <class T>
void read(const Json& object, const char* key, T& target) {
  if (object.contains(key)) target = object[key].get<T>();
}

template <class T, size_t N>
void read(const Json& object, const char* key, T& target,
          const std::pair<std::string_view, T> (&names)[N]) {
  if (!object.contains(key)) return;
  const auto text = object[key].get<std::string>();
  const auto* found =
      std::find_if(names, names + N, [&](const auto& name) { return name.first == text; });
  require(found != names + N, "'{}' is not a known {}", text, key);
  target = found->second;
}

void read_device(const Json& device, lite::Config& config, MoreSettings& more) {
  read(device, "type", config.device_type, kDevices);
  for (const char* key : {"device_id", "number_threads"}) {
    if (device.contains(key)) more[key] = device[key].get<int>();
  }
  for (const char* key : {"enable_inplace_model", "use_tensorrt"}) {
    if (device.contains(key)) more[key] = device[key].get<bool>();
  }
}

/// Merges by name into the caller's list.
void read_ports(const Json& list, std::vector<lite::IO>& ports) {
  for (const Json& entry : list) {
    require(std::ssize(ports) <= kMaxPorts, "it lists more than {} inputs or outputs", kMaxPorts);
    checkpoint();
    const auto name = entry.at("name").get<std::string>();
    auto port = std::find_if(ports.begin(), ports.end(),
                             [&](const lite::IO& io) { return io.name == name; });
    if (port == ports.end()) port = ports.insert(port, {name});
    read(entry, "io_type", port->io_type, kIoTypes);
    lite::Layout& layout = port->config_layout;
    read(entry, "dtype", layout.data_type, kDataTypes);
    if (!entry.contains("shape")) continue;
    for (layout.ndim = 0; layout.ndim < lite::Layout::MAXDIM; ++layout.ndim) {
      const std::string key = fmt::format("dim{}", layout.ndim);
      if (!entry["shape"].contains(key)) break;
      read(entry["shape"], key.c_str(), layout.shapes[layout.ndim]);
    }
  }
}

/// Returns the name that the info is for, unless it declares itself not valid.
std::optional<std::string> read_info(std::string_view text, lite::Config& config,
                                     lite::NetworkIO& io, MoreSettings& more,
                                     std::string& extra_info) try {
  Document document;
  parse(text, document.root);
  const Json& info = document.root;
  if (!info.at("valid").get<bool>()) return std::nullopt;
  read(info, "has_compression", config.has_compression);
  read_device(member(info, "device"), config, more);
  // The other options have no effect.
  read(member(info, "options"), "graph_opt_level", config.options.graph_opt_level);
  read_ports(member(member(info, "IO"), "inputs"), io.inputs);
  read_ports(member(member(info, "IO"), "outputs"), io.outputs);
  if (info.contains("extra_info")) extra_info = info["extra_info"].dump();
  return info.at("name").get<std::string>();
} catch (const Json::exception& error) {
  fail("{}", error.what());
}

}  // namespace

bool parse_default_info(const void* info, size_t size, const std::string& model_name,
                        lite::Config& config, lite::NetworkIO& io, MoreSettings& more,
                        std::string& extra_info) {
  const std::string name =
      read_info({static_cast<const char*>(info), size}, config, io, more, extra_info)
          .value_or(model_name);
  require(name == model_name, "it is for the model '{}', not '{}'", name, model_name);
  return true;
}

std::string name_in_default_info(Bytes info) {
  lite::Config config;
  lite::NetworkIO io;
  MoreSettings more;
  std::string extra_info;
  return with_context(
      [] { return "the info to pack"; },
      [&] { return read_info(as_text(info), config, io, more, extra_info).value_or(""); });
}

}  // namespace wrenlite

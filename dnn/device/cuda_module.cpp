#include "dnn/device/cuda_module.h"

#include <cstdlib>
#include <map>
#include <mutex>

#include "dnn/core/platform/files.h"
#include "dnn/core/platform/host.h"
#include "dnn/core/process.h"
#include "dnn/core/selection.h"

namespace wrenlite::dnn {
namespace {

constexpr const char* kFileName = "libwrenlite_cuda.so";

std::string default_path() {
  const std::string file = platform::own_file();
  const size_t slash = file.rfind('/');
  if (slash == std::string_view::npos) return kFileName;
  // The second is for a program that has this code linked in.
  for (const char* folder : {"", "../lib/"}) {
    std::string path = fmt::format("{}/{}{}", file.substr(0, slash), folder, kFileName);
    if (platform::FileStamp stamp; !platform::read_stamp(path, stamp)) return path;
  }
  return kFileName;
}

/// The module is never unloaded, because weights that it has uploaded may outlive every network.
const CudaModule& load(const std::string& path) {
  std::string error;
  void* library = platform::load_library(path, error);
  require_supported(library != nullptr,
                    "the CUDA module, or a library that it needs, is missing: {}", error);
  const auto* module =
      static_cast<const CudaModule*>(platform::find_symbol(library, "wrenlite_cuda_module"));
  require_supported(
      module != nullptr && std::string_view(module->revision) == WRENLITE_DEVICE_REVISION,
      "'{}' is not the CUDA module of this version of Wrenlite", path);
  return *module;
}

const CudaModule& module() {
  require_selected<"feature", "cuda">();
  static auto* const mutex = new platform::ProcessMutex;
  static auto* const loaded = new std::map<std::string, const CudaModule*>;
  const char* variable = std::getenv("WRENLITE_CUDA_MODULE");
  const std::string chosen = variable != nullptr ? variable : "";
  const std::lock_guard lock(*mutex);
  const CudaModule*& entry = (*loaded)[chosen];
  if (entry == nullptr) entry = &load(chosen.empty() ? default_path() : chosen);
  return *entry;
}

}  // namespace

int cuda_device_count() {
  try {
    return module().device_count();
  } catch (const Error&) {
    return 0;
  }
}

Device& cuda_device(int device_id, std::optional<int> stream_id) {
  return with_context([] { return "cannot use CUDA"; },
                      [&]() -> Device& { return module().open(device_id, stream_id); });
}

}  // namespace wrenlite::dnn

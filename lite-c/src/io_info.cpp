#include <algorithm>
#include <list>
#include <mutex>

#include "dnn/core/process.h"
#include "lite-c/src/config_by_pointer.h"
#include "lite-c/src/convert.h"
#include "lite-c/src/guard.h"

using namespace wrenlite::c;

namespace {

struct KeptInfo {
  explicit KeptInfo(lite::NetworkIO info) : io(std::move(info)), arrays(io) {}

  lite::NetworkIO io;
  NetworkIoArrays arrays;
};

bool same_ports(const std::vector<lite::IO>& a, const std::vector<lite::IO>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
    return x.name == y.name && x.config_layout == y.config_layout;
  });
}

/// The API has no call to free a result, so each distinct one is kept for good.
LiteNetworkIO keep(lite::NetworkIO info) {
  static wrenlite::platform::ProcessMutex mutex;
  static auto* const kept = new std::list<KeptInfo>;
  const std::lock_guard lock(mutex);
  for (KeptInfo& old : *kept) {
    if (same_ports(old.io.inputs, info.inputs) && same_ports(old.io.outputs, info.outputs)) {
      return old.arrays.view();
    }
  }
  return kept->emplace_back(std::move(info)).arrays.view();
}

}  // namespace

int wrenlite_shim_io_info_by_path(const char* path, const LiteConfig* config, LiteNetworkIO* io) {
  return guard_result(io, [&] {
    return keep(lite::Runtime::get_model_io_info(not_null(path, "the path"), from_c(*config)));
  });
}

int wrenlite_shim_io_info_by_memory(const void* model, size_t size, const LiteConfig* config,
                                    LiteNetworkIO* io) {
  return guard_result(
      io, [&] { return keep(lite::Runtime::get_model_io_info(model, size, from_c(*config))); });
}

int LITE_get_model_io_info_by_path(const char* path, LiteConfig config, LiteNetworkIO* io) {
  return wrenlite_shim_io_info_by_path(path, &config, io);
}

int LITE_get_model_io_info_by_memory(const void* model, size_t size, LiteConfig config,
                                     LiteNetworkIO* io) {
  return wrenlite_shim_io_info_by_memory(model, size, &config, io);
}

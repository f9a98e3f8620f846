#include "lite/global.h"

#include "dnn/core/platform.h"
#include "dnn/core/process.h"
#include "dnn/device/cuda_module.h"
#include "runtime/model.h"

namespace lite {
namespace {

[[noreturn]] void refuse_memory_pairs() {
  wrenlite::fail_unsupported("memory pairs are not supported");
}

}  // namespace

void get_version(int& major, int& minor, int& patch) {
  major = 1;
  minor = 13;
  patch = 1;
}

size_t get_device_count(LiteDeviceType device_type) {
  if (device_type == LITE_CUDA) return wrenlite::dnn::cuda_device_count();
  const bool is_cpu = device_type == LITE_CPU || device_type == LITE_DEVICE_DEFAULT;
  return is_cpu ? wrenlite::platform::usable_cores() : 0;
}

void try_coalesce_all_free_memory() {
  wrenlite::Model::release_idle_memory();
  wrenlite::platform::return_free_memory();
}

void set_loader_lib_path(const std::string&) {
  wrenlite::fail_unsupported("loaders of external C operators are not supported");
}

void set_tensor_rt_cache(const std::string&) {
  wrenlite::fail_unsupported("TensorRT is not supported");
}
void dump_tensor_rt_cache() { wrenlite::fail_unsupported("TensorRT is not supported"); }

bool register_memory_pair(void*, void*, size_t, LiteDeviceType, LiteBackend) {
  refuse_memory_pairs();
}
bool clear_memory_pair(void*, void*, LiteDeviceType, LiteBackend) { refuse_memory_pairs(); }
void* lookup_physic_ptr(void*, LiteDeviceType, LiteBackend) { refuse_memory_pairs(); }

}  // namespace lite

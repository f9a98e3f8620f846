// Execution providers. There are two: the CPU, and CUDA if its module finds a GPU.

#include <charconv>

#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/memory.h"
#include "lite-c/onnxruntime/status.h"
#include "lite-c/src/guard.h"

namespace wrenlite::ort {
namespace {

/// In the order of preference.
constexpr const char* kProviders[] = {"CUDAExecutionProvider", "CPUExecutionProvider"};
constexpr Text kCpuProvider = kProviders[1];

size_t gpu_count() {
  size_t count = 0;
  check(LITE_get_device_count(LITE_CUDA, &count));
  return count;
}

/// Before the load, because programs fall back on the CPU if setting the provider up fails.
void require_gpu(int index) {
  require_supported(index >= 0 && index < gpu_count(),
                    "there is no GPU {}, or Wrenlite's CUDA module is missing", index);
}

}  // namespace

void GetAvailableProviders(TextList& names, int& count) {
  count = gpu_count() > 0 ? 2 : 1;
  names = std::end(kProviders) - count;
}

void SessionOptionsAppendExecutionProvider(SessionOptions&, Text name, Unused, Unused, size_t) {
  require_supported(name == "CPU" || name == kCpuProvider, "Wrenlite has no provider '{}'", name);
}

Owned<CudaOptions> CreateCUDAProviderOptions() {
  require_gpu(0);
  return create<CudaOptions>();
}

void SessionOptionsAppendExecutionProvider_CUDA(SessionOptions& options, const CudaSettings& cuda) {
  require_gpu(cuda.gpu);
  options.gpu = cuda.gpu;
}

void SessionOptionsAppendExecutionProvider_CUDA_V2(SessionOptions& options,
                                                   const CudaOptions& cuda) {
  SessionOptionsAppendExecutionProvider_CUDA(options, cuda.settings);
}

/// The other keys are hints.
void UpdateCUDAProviderOptions(CudaOptions& cuda, TextList keys, TextList values, size_t count) {
  const std::span texts = c::array_of(values, count, "the list of values");
  for (size_t i = 0; const char* key : c::array_of(keys, count, "the list of keys")) {
    const Text value = c::not_null(texts[i++], "a value");
    if (Text(c::not_null(key, "a key")) != "device_id") continue;
    const char* const end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, cuda.settings.gpu);
    require(error == std::errc() && stop == end, "'{}' is no device_id", value);
  }
}

void GetEpDevices(const Env&, const CpuDevice* const*& devices, size_t& count) {
  static const auto* const kOnly = new CpuDevice;
  devices = &kOnly;
  count = 1;
}

void SessionOptionsAppendExecutionProvider_V2(SessionOptions&, Env&, HandleList devices,
                                              size_t count, Unused, Unused, size_t) {
  require(count > 0, "no device is given");
  for (size_t i = 0; const void* device : c::array_of(devices, count, "the list of devices"))
    object_of<CpuDevice>(device, "device", i++);
}

const char* EpDevice_EpName(const CpuDevice&) { return kCpuProvider.data(); }
const char* EpDevice_EpVendor(const CpuDevice&) { return "Wrenlite"; }
const char* HardwareDevice_Vendor(const CpuDevice&) { return ""; }
const CpuDevice* EpDevice_Device(const CpuDevice& device) { return &device; }
const KeyValuePairs* EpDevice_EpMetadata(const CpuDevice& device) { return &device.no_pairs; }

const MemoryInfo* EpDevice_MemoryInfo(const CpuDevice&, int device_memory_type) {
  return device_memory_type == 0 ? &cpu_memory() : nullptr;
}

}  // namespace wrenlite::ort

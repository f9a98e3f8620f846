#include "lite/src/network_memory.h"

#include "dnn/cpu/isa.h"
#include "dnn/device/cuda_module.h"
#include "lite/src/layout.h"

namespace wrenlite {
namespace {

class CallersAllocator final : public Allocator {
 public:
  CallersAllocator(std::shared_ptr<lite::Allocator> inner, LiteDeviceType type, int id)
      : inner_(std::move(inner)), type_(type), id_(id) {}

  void* allocate(size_t bytes, size_t alignment) override {
    void* memory = inner_->allocate(type_, id_, bytes, alignment);
    if (reinterpret_cast<uintptr_t>(memory) % alignment == 0) return memory;
    free(memory);
    fail("the allocator returned memory that is not aligned to {} bytes", alignment);
  }

  void free(void* memory) override { inner_->free(type_, id_, memory); }
  bool is_on_host() const override { return type_ != LITE_CUDA; }

 private:
  std::shared_ptr<lite::Allocator> inner_;
  LiteDeviceType type_;
  int id_;
};

int gpu_of(const Settings& settings) { return gpu_index(settings.config.device_id); }

/// Null stands for the system's.
std::shared_ptr<Allocator> allocator_for(const Settings& settings,
                                         const std::shared_ptr<lite::Allocator>& callers) {
  if (!callers) return settings.on_gpu() ? gpu_for_runs(settings).memory() : nullptr;
  return std::make_shared<CallersAllocator>(callers, settings.on_gpu() ? LITE_CUDA : LITE_CPU,
                                            settings.on_gpu() ? gpu_of(settings) : 0);
}

bool is_on_host(const Port& input, const Settings& settings) {
  bool is_host = true;
  for (const lite::IO& io : settings.io.inputs) {
    if (io.name == input.name) is_host = io.is_host;
  }
  return is_host;
}

std::shared_ptr<const DeviceOptions> device_options(const Graph& graph, const Settings& settings,
                                                    WorkingMemory& memory) {
  if (!settings.on_gpu()) return nullptr;
  dnn::Device& gpu = gpu_for_runs(settings);
  DeviceOptions options{gpu, gpu.kernels(settings.precision), memory.arena(settings)};
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!is_on_host(graph.inputs[i], settings)) options.device_inputs.push_back(i);
  }
  return std::make_shared<const DeviceOptions>(std::move(options));
}

}  // namespace

std::shared_ptr<Arena> WorkingMemory::arena(const Settings& settings) {
  const std::lock_guard turn(mutex);
  std::shared_ptr<Arena>& arena = arenas_[settings.on_gpu() ? gpu_of(settings) : -1];
  if (!arena) arena = std::make_shared<Arena>(allocator_for(settings, allocator_));
  return arena;
}

dnn::Device& gpu_for_runs(const Settings& settings) {
  return dnn::cuda_device(gpu_of(settings), settings.stream_id);
}

const dnn::Kernels& kernels_for(const Settings& settings) {
  return dnn::cpu_kernels(settings.policy,
                          settings.on_gpu() ? dnn::Precision::float32 : settings.precision);
}

SessionOptions session_options(const Graph& graph, const Settings& settings, WorkingMemory& memory,
                               std::shared_ptr<dnn::ThreadPool> earlier_pool) {
  const int threads = static_cast<int>(settings.threads);
  return {.kernels = &kernels_for(settings),
          .pool = earlier_pool && earlier_pool->threads() == threads
                      ? std::move(earlier_pool)
                      : std::make_shared<dnn::ThreadPool>(threads),
          .arena = settings.on_gpu() ? std::make_shared<Arena>() : memory.arena(settings),
          .optimize = settings.optimize(),
          .device = device_options(graph, settings, memory)};
}

StridedArray array_for_io(const TensorType& type, bool is_host, const Settings& settings) {
  if (!settings.on_gpu()) return StridedArray(type, allocator_for(settings, settings.allocator));
  dnn::Device& copies = dnn::cuda_device(gpu_of(settings), std::nullopt);
  return is_host ? StridedArray(type, copies.pinned_memory())
                 : StridedArray(type, allocator_for(settings, settings.allocator), &copies);
}

}  // namespace wrenlite

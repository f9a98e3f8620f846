#include "lite/network.h"
#include "lite/src/network_core.h"

namespace lite {
namespace {

using wrenlite::NetworkCore;

class AllocatorOnCpu final : public wrenlite::Allocator {
 public:
  explicit AllocatorOnCpu(std::shared_ptr<lite::Allocator> inner) : inner_(std::move(inner)) {}

  void* allocate(size_t bytes, size_t alignment) override {
    void* memory = inner_->allocate(LITE_CPU, 0, bytes, alignment);
    if (reinterpret_cast<uintptr_t>(memory) % alignment == 0) return memory;
    free(memory);
    wrenlite::fail("the allocator returned memory that is not aligned to {} bytes", alignment);
  }

  void free(void* memory) override { inner_->free(LITE_CPU, 0, memory); }

 private:
  std::shared_ptr<lite::Allocator> inner_;
};

}  // namespace

void Runtime::set_cpu_threads_number(NetworkPtr network, size_t threads) {
  NetworkCore::of(network).settings_to_change("the number of threads").threads =
      std::max<size_t>(threads, 1);
}

size_t Runtime::get_cpu_threads_number(NetworkPtr network) {
  return NetworkCore::of(network).settings().threads;
}

void Runtime::set_cpu_inplace_mode(NetworkPtr network) {
  NetworkCore::of(network).settings_to_change("inplace mode").inplace = true;
}

bool Runtime::is_cpu_inplace_mode(NetworkPtr network) {
  return NetworkCore::of(network).settings().inplace;
}

void Runtime::set_memory_allocator(NetworkPtr network,
                                   const std::shared_ptr<Allocator>& allocator) {
  wrenlite::require(allocator != nullptr, "the allocator is null");
  NetworkCore::of(network).settings_to_change("the allocator").allocator =
      std::make_shared<AllocatorOnCpu>(allocator);
}

void Runtime::share_runtime_memory_with(NetworkPtr network, NetworkPtr source) {
  NetworkCore::of(network).share_working_memory(NetworkCore::of(source));
}

void Runtime::shared_weight_with_network(NetworkPtr network, NetworkPtr source) {
  NetworkCore::of(network).share_weights(NetworkCore::of(source));
}

void Runtime::set_runtime_thread_affinity(NetworkPtr network,
                                          const ThreadAffinityCallback& callback) {
  NetworkCore::of(network).set_affinity(callback);
}

}  // namespace lite

#include "lite-c/onnxruntime/memory.h"

#include <algorithm>
#include <new>
#include <tuple>

#include "lite-c/onnxruntime/entries.h"

namespace wrenlite::ort {
namespace {

constexpr std::align_val_t kAllocationAlignment{64};

/// Later versions of the struct have more members, which callers use if its version allows.
constexpr uint32_t kAllocatorVersion = 17;

}  // namespace

const MemoryInfo& cpu_memory() {
  static const auto* const instance = new MemoryInfo;
  return *instance;
}

void require_cpu_memory(const MemoryInfo& info) {
  require_supported(info.device == Device::cpu, "only the CPU's memory is supported, not '{}'",
                    info.name);
}

void ReturnToAllocator::operator()(void* memory) const {
  // onnxruntime-genai passes one that can only allocate.
  if (memory != nullptr && allocator->free != nullptr) allocator->free(allocator, memory);
}

void* allocate_bytes(Allocator& allocator, size_t bytes) {
  require(allocator.allocate != nullptr, "the allocator lacks a function");
  if (bytes == 0) return nullptr;
  void* memory = allocator.allocate(&allocator, bytes);
  if (memory == nullptr) fail_as(ErrorKind::out_of_memory, "the allocator refused {} bytes", bytes);
  return memory;
}

Allocated<char> copy_text(std::string_view text, Allocator& allocator) {
  Allocated<char> copy = allocate<char>(allocator, text.size() + 1);
  *std::copy(text.begin(), text.end(), copy.get()) = 0;
  return copy;
}

Owned<MemoryInfo> CreateCpuMemoryInfo(int allocator_type, int memory_type) {
  return CreateMemoryInfo(cpu_memory().name, allocator_type, 0, memory_type);
}

Owned<MemoryInfo> CreateMemoryInfo(Text name, int allocator_type, int id, int memory_type) {
  const Device device = name == cpu_memory().name ? Device::cpu : Device::gpu;
  auto info = CreateMemoryInfo_V2(name, device, 0, id, 0, 0, allocator_type);
  info->memory_type = memory_type;
  return info;
}

Owned<MemoryInfo> CreateMemoryInfo_V2(Text name, Device device, uint32_t vendor, int id,
                                      int device_memory_type, size_t, int allocator_type) {
  auto info = create<MemoryInfo>();
  info->name = name;
  info->device = device;
  info->vendor = vendor;
  info->device_id = id;
  info->device_memory_type = device_memory_type;
  info->allocator_type = allocator_type;
  return info;
}

int CompareMemoryInfo(const MemoryInfo& a, const MemoryInfo& b) {
  const auto fields = [](const MemoryInfo& info) {
    return std::tie(info.name, info.device, info.device_id, info.allocator_type, info.memory_type);
  };
  return fields(a) == fields(b) ? 0 : -1;
}

const char* MemoryInfoGetName(const MemoryInfo& info) { return info.name.c_str(); }
void MemoryInfoGetDeviceType(const MemoryInfo& info, Device& device) { device = info.device; }

Allocator* GetAllocatorWithDefaultOptions() {
  static constinit Allocator instance = {
      kAllocatorVersion,
      [](Allocator*, size_t bytes) {
        // Rounding a size near the limit up to the alignment would wrap around.
        const bool is_possible = bytes > 0 && bytes <= PTRDIFF_MAX;
        return is_possible ? operator new(bytes, kAllocationAlignment, std::nothrow) : nullptr;
      },
      [](Allocator*, void* memory) { operator delete(memory, kAllocationAlignment); },
      [](const Allocator*) { return &cpu_memory(); }};
  return &instance;
}

Allocator* CreateAllocator(const Session&, const MemoryInfo& info) {
  require_cpu_memory(info);
  return GetAllocatorWithDefaultOptions();
}

Allocator* GetSharedAllocator(Env&, const MemoryInfo& info) {
  return info.device == Device::cpu ? GetAllocatorWithDefaultOptions() : nullptr;
}

void* AllocatorAlloc(Allocator& allocator, size_t bytes) {
  return allocate_bytes(allocator, bytes);
}

void AllocatorFree(Allocator& allocator, void* memory) { ReturnToAllocator{&allocator}(memory); }

const MemoryInfo* AllocatorGetInfo(const Allocator& allocator) {
  require(allocator.info != nullptr, "the allocator lacks a function");
  return allocator.info(&allocator);
}

}  // namespace wrenlite::ort

// failing_allocations MODEL THREADS makes, loads, runs and destroys a network again and again, and
// fails the first allocation, then the second, and so on: once alone, and once with all after it.

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

#include "test/reliability/client.h"

using namespace wrenlite::test;

extern "C" int __real_posix_memalign(void** memory, size_t alignment, size_t bytes);
extern "C" void __real_free(void* memory);

namespace {

std::atomic<int64_t> allocations;
std::atomic<int64_t> first_to_fail = INT64_MAX;
std::atomic<int64_t> last_to_fail = INT64_MAX;
std::atomic<int64_t> live_blocks;

/// Those from posix_memalign(), since free() is given others too.
std::array<void*, 4096> buffers;
std::mutex buffers_mutex;

bool is_due_to_fail() {
  const int64_t number = allocations++;
  return number >= first_to_fail && number <= last_to_fail;
}

void* allocate(size_t bytes, size_t alignment) {
  void* memory = nullptr;
  if (is_due_to_fail() || __real_posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
  ++live_blocks;
  return memory;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

void release(void* memory) {
  if (memory != nullptr) --live_blocks;
  __real_free(memory);
}

/// Returns the result. Whichever call fails is made again once there is memory.
uint64_t live_once(const char* model, size_t threads) {
  const auto succeed = [](const char* what, const auto& call) {
    if (call()) return;
    expect(allocations > first_to_fail, "no failure before an allocation fails");
    expect(std::strstr(LITE_get_last_error(), "out of memory") != nullptr, "the cause to be named");
    first_to_fail = INT64_MAX;
    expect(call(), what);
  };
  LiteNetwork network = nullptr;
  uint64_t result = 0;
  succeed("a network", [&] { return LITE_make_default_network(&network) == 0; });
  succeed("threads", [&] { return LITE_set_cpu_threads_number(network, threads) == 0; });
  succeed("the model to load", [&] { return LITE_load_model_from_path(network, model) == 0; });
  succeed("a run", [&] { return (result = run(network)) != 0; });
  expect(LITE_destroy_network(network) == 0, "to destroy the network without memory");
  first_to_fail = INT64_MAX;
  return result;
}

}  // namespace

constexpr size_t kAlignment = alignof(std::max_align_t);
// The C++ library must see these too.
#pragma GCC visibility push(default)
void* operator new(size_t bytes) { return or_throw(allocate(bytes, kAlignment)); }
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return allocate(bytes, kAlignment);
}
void* operator new(size_t bytes, std::align_val_t alignment) {
  return or_throw(allocate(bytes, static_cast<size_t>(alignment)));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, size_t) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { release(memory); }
#pragma GCC visibility pop

extern "C" int __wrap_posix_memalign(void** memory, size_t alignment, size_t bytes) {
  *memory = allocate(bytes, alignment);
  if (*memory == nullptr) return ENOMEM;
  const std::lock_guard lock(buffers_mutex);
  auto* place = std::find(buffers.begin(), buffers.end(), nullptr);
  expect(place != buffers.end(), "a small model");
  *place = *memory;
  return 0;
}

extern "C" void __wrap_free(void* memory) {
  const std::lock_guard lock(buffers_mutex);
  auto* place = std::find(buffers.begin(), buffers.end(), memory);
  place != buffers.end() ? release(std::exchange(*place, nullptr)) : __real_free(memory);
}

int main(int count, char** arguments) {
  expect(count == 3, "a model and a number of threads");
  const size_t threads = std::strtoul(arguments[2], nullptr, 10);
  // This also makes the tables that last as long as the process.
  const uint64_t expected = live_once(arguments[1], threads);
  const int64_t blocks = live_blocks;
  int64_t number = 0;
  for (; number <= allocations; ++number) {
    for (const int64_t last : {INT64_MAX, number}) {
      allocations = 0;
      last_to_fail = last;
      first_to_fail = number;
      const uint64_t result = live_once(arguments[1], threads);
      if (result == expected && live_blocks == blocks) continue;
      std::fprintf(stderr, "failing allocation %jd leaks %jd blocks%s\n", intmax_t{number},
                   intmax_t{live_blocks - blocks},
                   result == expected ? "" : ", and changes the result");
      return 1;
    }
  }
  std::printf("%jd\n", intmax_t{number});
}

#include "dnn/core/platform.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>

#if defined(__linux__)
#include <malloc.h>
#include <sched.h>
#endif

#if defined(__x86_64__)
#include <xmmintrin.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace wrenlite::platform {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

#if defined(__x86_64__)
constexpr uint64_t kFlushBits = 0x8040;  // flush-to-zero and denormals-are-zero
bool is_usual(uint64_t mode) { return (mode & (_MM_ROUND_MASK | _MM_MASK_MASK)) == _MM_MASK_MASK; }
uint64_t float_mode() { return _mm_getcsr(); }
void set_float_mode(uint64_t mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushBits = uint64_t{1} << 24;
bool is_usual(uint64_t mode) { return (mode & ~kFlushBits) == 0; }
uint64_t float_mode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void set_float_mode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
constexpr uint64_t kFlushBits = 0;
bool is_usual(uint64_t) { return false; }
uint64_t float_mode() { return 0; }
void set_float_mode(uint64_t) {}
#endif

#if defined(__GLIBC__)
int64_t read_clock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return -1;
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

/// The system moves a thread at once if its affinity loses the core that it is on.
bool nudge(pthread_t thread, int core, bool is_towards) {
  cpu_set_t allowed;
  if (core < 0 || pthread_getaffinity_np(thread, sizeof allowed, &allowed) != 0 ||
      !CPU_ISSET(core, &allowed))
    return false;
  cpu_set_t wanted = allowed;
  CPU_CLR(core, &wanted);
  if (is_towards) CPU_XOR(&wanted, &wanted, &allowed);
  return pthread_setaffinity_np(thread, sizeof wanted, &wanted) == 0 &&
         pthread_setaffinity_np(thread, sizeof allowed, &allowed) == 0;
}
#endif

/// The text of a file that describes one of the first core's caches, or nothing.
std::array<char, 32> cache_property(int cache, const char* name) {
  std::array<char, 80> path{};
  std::snprintf(path.data(), path.size(), "/sys/devices/system/cpu/cpu0/cache/index%d/%s", cache,
                name);
  std::array<char, 32> text{};
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  if (read(file, text.data(), text.size() - 1) < 0) text = {};
  close(file);
  return text;
}

// sysconf() says nothing on ARM, and on AMD's processors sums the last level over all chiplets.
CacheSizes read_cache_sizes() {
  CacheSizes sizes;
  for (int cache = 0;; ++cache) {
    const char level = cache_property(cache, "level")[0];
    if (level == 0) break;
    const int64_t bytes = std::strtoll(cache_property(cache, "size").data(), nullptr, 10) << 10;
    if (bytes <= 0 || cache_property(cache, "type")[0] == 'I') continue;
    if (level == '1') sizes.level1 = bytes;
    if (level == '2') sizes.level2 = bytes;
    if (level >= '2') sizes.last_level = bytes;
  }
  sizes.last_level = std::max(sizes.last_level, sizes.level2);
  return sizes;
}

}  // namespace

void* allocate(size_t bytes, size_t alignment) {
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : alignment, bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);  // advice only, so a refusal changes nothing
#endif
  return memory;
}

void drop_pages(const void* data, size_t bytes) {
  static const size_t page = sysconf(_SC_PAGESIZE);
  const size_t before = -reinterpret_cast<uintptr_t>(data) % page;
  if (bytes < before + page) return;
  madvise(static_cast<char*>(const_cast<void*>(data)) + before, (bytes - before) / page * page,
          MADV_DONTNEED);
}

void* reserve_pages(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
#ifdef MADV_NOHUGEPAGE
  madvise(memory, bytes, MADV_NOHUGEPAGE);
#endif
  return memory;
}

bool swap_files([[maybe_unused]] const char* first, [[maybe_unused]] const char* second) {
#if defined(__GLIBC__) && defined(RENAME_EXCHANGE)
  return renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0;
#else
  return false;
#endif
}

bool has_arm_dot_product() {
#if defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#elif defined(__ARM_FEATURE_DOTPROD)
  return true;
#else
  return false;
#endif
}

void return_free_memory() {
#if defined(__GLIBC__)
  malloc_trim(0);
#endif
}

int allowed_cores() {
#if defined(__linux__)
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max<int>(std::thread::hardware_concurrency(), 1);
}

#if defined(__GLIBC__)
int current_core() { return sched_getcpu(); }

bool leave_core(int core) { return nudge(pthread_self(), core, false); }

bool move_to_core(pthread_t thread, int core) { return nudge(thread, core, true); }

int64_t running_time(pthread_t thread) {
  // In some sandboxes these clocks advance only every few milliseconds.
  static const bool is_exact = [] {
    const int64_t first = read_clock(CLOCK_THREAD_CPUTIME_ID);
    return read_clock(CLOCK_THREAD_CPUTIME_ID) > first;
  }();
  clockid_t clock = 0;
  return is_exact && pthread_getcpuclockid(thread, &clock) == 0 ? read_clock(clock) : -1;
}
#else
int current_core() { return -1; }
bool leave_core(int) { return false; }
bool move_to_core(pthread_t, int) { return false; }
int64_t running_time(pthread_t) { return -1; }
#endif

const CacheSizes& cache_sizes() {
  static const CacheSizes sizes = read_cache_sizes();
  return sizes;
}

void spin_pause() {
#if defined(__x86_64__)
  _mm_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

Denormals denormals() {
  return (float_mode() & kFlushBits) != 0 ? Denormals::zero : Denormals::kept;
}

void set_denormals(Denormals denormals) {
  const uint64_t mode = float_mode();
  const uint64_t wanted = (mode & ~kFlushBits) | (denormals == Denormals::zero ? kFlushBits : 0);
  if (wanted != mode) set_float_mode(wanted);
}

FloatMode::FloatMode() : saved_register_(float_mode()) {
  // The whole environment includes the x87 unit's, but is too slow to change for each small run.
  if (!is_usual(saved_register_)) [[unlikely]] {
    std::fegetenv(&saved_environment_.emplace());
    std::fesetenv(FE_DFL_ENV);
  }
  set_denormals(Denormals::kept);
}

FloatMode::~FloatMode() {
  if (saved_environment_) std::fesetenv(&*saved_environment_);
  set_float_mode(saved_register_);
}

}  // namespace wrenlite::platform

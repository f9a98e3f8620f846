#pragma once

#include <pthread.h>

#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <optional>

/// What differs between operating systems and processors, other than the kernels. No other file
/// calls anything outside standard C++ and POSIX.
namespace wrenlite::platform {

/// Memory to release with std::free, or null. Large blocks get huge pages where those are granted.
void* allocate(size_t bytes, size_t alignment);

/// Zeros that take memory only in the pages that are written. Release them with munmap. Null if
/// there is no room for their addresses.
void* reserve_pages(size_t bytes);

/// Takes the whole pages of this range out of the process's memory. Those of a mapped file come
/// back when they are read, and others as zeros.
void drop_pages(const void* data, size_t bytes);

/// Exchanges two files' names in one step. False if the system cannot.
bool swap_files(const char* first, const char* second);

/// Whether this is a 64-bit ARM processor with the dot-product extension.
bool has_arm_dot_product();

/// Asks the allocator to give what has been freed back to the system.
void return_free_memory();

/// The number of cores that this thread's affinity allows.
int allowed_cores();

/// The core that runs this thread, or -1 if the system does not say.
int current_core();

/// These move a thread once, within its affinity, which they leave as it was. False if they cannot.
bool leave_core(int core);
bool move_to_core(pthread_t thread, int core);

/// The nanoseconds for which a thread has run, or -1 if the system does not say.
int64_t running_time(pthread_t thread);

/// In bytes. The defaults stand where the system does not say.
struct CacheSizes {
  int64_t level1 = 32 << 10;  ///< One core's, for data.
  int64_t level2 = 512 << 10;
  int64_t last_level = 8 << 20;  ///< Shared with other cores, and at least `level2`.
};

/// Those of the first core, so that they are the same in every run.
const CacheSizes& cache_sizes();

/// Tells the processor that this thread is waiting in a loop.
void spin_pause();

/// Denormals cost up to a hundred cycles each, and trained weights are often full of them.
enum class Denormals : bool { kept, zero };

/// This thread's setting. It may be changed only while a FloatMode lives.
Denormals denormals();
void set_denormals(Denormals denormals);

/// While it lives, this thread rounds to nearest, keeps denormals and traps on nothing, whatever
/// the host has set.
class FloatMode {
 public:
  FloatMode();
  ~FloatMode();
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
  uint64_t saved_register_;
  std::optional<std::fenv_t> saved_environment_;
};

}  // namespace wrenlite::platform

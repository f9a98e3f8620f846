#pragma once

#include <cstddef>
#include <cstdint>

/// What differs between operating systems and processors, other than the kernels. No other file
/// calls anything outside standard C++ and POSIX.
namespace wrenlite::platform {

/// Memory to release with std::free, or null. Large blocks get huge pages where those are granted.
void* allocate(size_t bytes, size_t alignment);

/// Takes the whole pages of this part of a mapped file out of the process's memory. They come back
/// when they are read.
void drop_file_pages(const void* data, size_t bytes);

/// Exchanges two files' names in one step. False if the system cannot.
bool swap_files(const char* first, const char* second);

/// Whether this is a 64-bit ARM processor with the dot-product extension.
bool has_arm_dot_product();

/// Asks the allocator to give what has been freed back to the system.
void return_free_memory();

/// The number of cores that this thread's affinity allows.
int allowed_cores();

/// Tells the processor that this thread is waiting in a loop.
void spin_pause();

/// Treats denormal floats as zero on this thread while it lives: they cost up to a hundred cycles
/// each, and trained weights are often full of them.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  uint64_t saved_mode_;
};

}  // namespace wrenlite::platform

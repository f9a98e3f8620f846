#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "dnn/core/tensor.h"
#include "dnn/core/thread_pool.h"

namespace wrenlite::dnn {

/// The memory and threads of one call of a kernel. An absent optional operand is null.
struct Frame {
  const void* const* inputs = nullptr;
  void* const* outputs = nullptr;
  /// Kernel::scratch_bytes of aligned memory, whose contents do not last between calls.
  std::byte* scratch = nullptr;
  ThreadPool* pool = nullptr;

  template <class T>
  const T* in(size_t index) const {
    return static_cast<const T*>(inputs[index]);
  }

  template <class T>
  T* out(size_t index) const {
    return static_cast<T*>(outputs[index]);
  }

  /// An output whose shape depends on the data: the kernel calls reset() on it, then fills it.
  Tensor& dynamic_out(size_t index) const { return *out<Tensor>(index); }
};

/// Work prepared for fixed shapes. `run` does not allocate, and checks only what depends on the
/// data, such as indices (it throws an Error then, from the calling thread).
struct Kernel {
  std::function<void(const Frame&)> run;
  std::string_view algorithm = "reference";
  int64_t scratch_bytes = 0;
  /// Bit i is set if input i is a constant that the kernel has packed, and never reads from the
  /// frame. The frame then holds null for it, and the plan may release the original.
  uint64_t packed_inputs = 0;
};

}  // namespace wrenlite::dnn

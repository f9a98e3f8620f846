#pragma once

#include "dnn/core/arithmetic.h"
#include "dnn/cuda/gpu.h"

/// What the files that bind kernels share.
namespace wrenlite::dnn::cuda {

/// Divides a kernel's scratch memory into regions, aligned as cuBLASLt wants its workspace.
class Scratch {
 public:
  static constexpr int64_t kAlignment = 256;

  struct Region {
    int64_t offset = 0;

    template <class T = float>
    T* in(const Frame& frame) const {
      const auto gap = (0 - reinterpret_cast<uintptr_t>(frame.scratch)) % kAlignment;
      return reinterpret_cast<T*>(frame.scratch + gap + offset);
    }
  };

  Region add(int64_t bytes) {
    const Region region{round_up(end_, kAlignment)};
    end_ = checked_add(region.offset, bytes);
    return region;
  }

  int64_t bytes() const { return end_ == 0 ? 0 : end_ + kAlignment - kBufferAlignment; }

 private:
  int64_t end_ = 0;
};

/// What the libraries' vector loads and tensor cores need of an address.
constexpr uint32_t kVectorAlignment = 16;

inline bool is_aligned(const void* address) {
  return reinterpret_cast<uintptr_t>(address) % kVectorAlignment == 0;
}

/// Threads share a line unless it is short, or there are many side by side for them to read at
/// once.
inline TeamSize team_for(const AxisSplit& split) {
  constexpr int64_t kShortLine = 16;
  constexpr int64_t kLongLine = 1024;
  constexpr int64_t kManyLines = 4096;
  const bool are_many = split.outer * split.inner >= kManyLines;
  if (split.length < kShortLine || (split.inner > 1 && are_many)) return TeamSize::thread;
  return split.length <= kLongLine || are_many ? TeamSize::warp : TeamSize::block;
}

/// A float32 operand, copied to scratch memory in a layout that a library takes.
class Staged {
 public:
  /// `from` broadcasts to `to`, which lies within a region of `bytes`.
  Staged(const Layout& from, const Layout& to, int64_t bytes, Scratch& scratch)
      : walk_{to, from}, region_(scratch.add(bytes)) {}

  float* memory(const Frame& frame) const { return region_.in(frame); }

  /// Puts the first element `offset` floats into the region, and returns the region.
  const float* fill(Gpu& gpu, const Frame& frame, const float* source, int64_t offset = 0) const {
    gpu.launch(walk_.count(), Move{walk_, sizeof(float), memory(frame) + offset, source});
    return memory(frame);
  }

 private:
  Walk walk_;
  Scratch::Region region_;
};

/// Applies an epilogue to sums that a library has left in `sums`, whose last axis the bias is for.
class Finisher {
 public:
  Finisher(const Layout& y, const Layout& sums, const Layout& residual)
      : walk_{y, sums, Layout::dense({DType::f32, {y.shape.back()}}), residual} {}

  void operator()(Gpu& gpu, const Epilogue& epilogue, float* y, const float* sums) const {
    if (y == sums && !epilogue.bias && !epilogue.residual && epilogue.activation.is_identity())
      return;
    gpu.launch(walk_.count(), Finish{walk_, epilogue, y, sums});
  }

 private:
  Walk walk_;
};

/// For the frames of convolutions and matrix products.
inline Epilogue epilogue_of(const Frame& frame, const Activation& activation) {
  return {frame.in<float>(2), frame.in<float>(3), activation};
}

}  // namespace wrenlite::dnn::cuda

#pragma once

#include "dnn/core/kernels.h"
#include "dnn/device/device.h"
#include "dnn/reference/cumsum.h"
#include "dnn/reference/ranking.h"
#include "dnn/reference/xoroshiro.h"

namespace wrenlite::dnn {

/// Frame: a bool condition, a, b -> y, which may be the same memory as a or b. All broadcast to y.
struct SelectProblem {
  Layout condition;
  Layout a;
  Layout b;
  Layout y;
};

/// Elements of a dense tensor x, picked by tuples of int64 indices, which count from the end if
/// negative. Every kind of gather and scatter is one of these.
struct Picks {
  /// The picked elements, as a dense tensor.
  TensorType type;
  /// For each axis of `type`, the step in x and the step to the next tuple.
  Strides x_strides;
  Strides tuple_strides;
  /// For each entry of a tuple, the axis of x that it runs along.
  Shape indexed_extents;
  Strides indexed_strides;
};

/// Frame: x -> y, a uint8 mask or null. Each call goes on with the numbers of `random`, as the CPU
/// would, so it cannot be recorded.
struct DropoutProblem {
  TensorType x;
  float probability = 0;
  std::shared_ptr<Xoroshiro> random;
};

/// A device's kernel table. Frames hold device memory, and kernels only queue their work. For a
/// problem that the device has no kernel for, the result has no `run`.
class DeviceKernels : public Kernels {
 public:
  /// Kernels count elements in 32 bits, and are given no operand past this.
  static constexpr int64_t kMaxElements = INT32_MAX;

  static bool can_address(const Layout& layout) {
    return layout.shape.product() <= kMaxElements &&
           MemorySpan::of(layout).bytes / element_bytes(layout.dtype) <= kMaxElements;
  }

  virtual Kernel select(const SelectProblem& problem) const = 0;
  /// Frame: x, indices -> the picked elements.
  virtual Kernel gather(const Picks& picks) const = 0;
  /// Frame: x, indices, updates -> y, which may be x. Of several updates of one element, the last
  /// in row-major order wins.
  virtual Kernel scatter(const Picks& picks, int64_t x_elements) const = 0;
  /// Frame: a bool mask -> the int64 count, and room for int64 {rank, all elements}, of which
  /// {rank, count} is written.
  virtual Kernel nonzero(const Shape& mask) const = 0;
  virtual Kernel top_k(const TopKProblem& problem) const = 0;
  virtual Kernel arg_extreme(const ArgExtremeProblem& problem) const = 0;
  virtual Kernel cumsum(const CumSumProblem& problem) const = 0;
  virtual Kernel dropout(const DropoutProblem& problem) const = 0;
};

}  // namespace wrenlite::dnn

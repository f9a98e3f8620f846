#pragma once

#include <memory>

#include "dnn/core/kernels.h"
#include "ops/control/loop.h"

namespace wrenlite {

/// An output of a kernel, whose type the plan may or may not know.
struct KernelOutput {
  size_t index = 0;
  std::optional<TensorType> planned;

  /// The memory for a result of this type.
  void* open(const dnn::Frame& frame, const TensorType& type) const;
};

/// Turns the values that a loop's body gives, one per pass, into an output of the loop.
class Recorder {
 public:
  virtual ~Recorder() = default;

  /// The memory that pass number `pass` writes its value to.
  virtual void* place_for(const dnn::Frame& frame, int64_t pass, const TensorType& type) = 0;
  /// Completes the output. `type` is that of the values; without passes, the best guess at it.
  virtual void finish(const dnn::Frame& frame, int64_t passes, const TensorType& type) = 0;
  /// The memory that it keeps from run to run.
  virtual int64_t held_bytes() const { return 0; }
};

std::unique_ptr<Recorder> make_recorder(ops::Record record, const KernelOutput& output,
                                        const dnn::Kernels& kernels);

}  // namespace wrenlite

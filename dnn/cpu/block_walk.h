#pragma once

#include <span>

#include "dnn/core/kernel.h"
#include "dnn/cpu/strided_copy.h"

namespace wrenlite::dnn::cpu {

/// A few blocks stay in the first-level cache, and fit on a small stack.
inline constexpr int64_t kBlockBytes = 8 << 10;

/// Cuts element-wise work into blocks, and hands them to the inner loops as arrays, whatever the
/// layouts are. An operand that is strided or broadcast is copied through a buffer, so that short
/// inner axes do not make short loops.
class BlockWalk {
 public:
  /// What the inner loops can take: one array for each operand, or also rows with any pitch, whose
  /// elements may be all the same.
  enum class Form : uint8_t { arrays, rows };

  struct Block {
    struct Operand {
      std::byte* data = nullptr;
      /// In elements.
      int64_t pitch = 0;
      bool is_repeated = false;
    };

    Operand y;
    std::array<Operand, StridedLoop::kMaxOperands - 1> inputs;
    int64_t rows = 0;
    int64_t columns = 0;
  };

  /// The inputs broadcast to y. A block has at most kBlockBytes / `widest_bytes` elements.
  [[gnu::cold]] BlockWalk(const MicroKernels& micro, const Layout& y,
                          std::span<const Layout> inputs, int64_t widest_bytes, Form form);

  /// The sizes of the elements.
  int64_t result_bytes() const { return operands_[0].element_bytes; }
  int64_t input_bytes(size_t index) const { return operands_[index + 1].element_bytes; }

  /// Calls compute(block) for each block, on the frame's threads.
  void run(const Frame& frame, FunctionRef<void(const Block&)> compute) const;

 private:
  static constexpr int kNoCopy = -1;

  /// The result, or an input.
  struct Operand {
    int64_t element_bytes = 0;
    int64_t pitch = 0;
    bool is_repeated = false;
    /// An index into copies_ for a whole block. The next is for a last block that is shorter.
    int copy = kNoCopy;
    int buffer_offset = 0;
  };

  void run_blocks(const Frame& frame, FunctionRef<void(const Block&)> compute, int64_t begin,
                  int64_t end) const;

  /// Axis 0 steps through the blocks of the one axis that is cut.
  StridedLoop blocks_;
  size_t operand_count_;
  std::array<Operand, StridedLoop::kMaxOperands> operands_;
  PooledVector<StridedCopy> copies_;
  /// The elements in a whole block and in the last one, and those in a row if there are several.
  int64_t whole_count_ = 0;
  int64_t last_count_ = 0;
  int64_t row_length_ = 0;
};

}  // namespace wrenlite::dnn::cpu

#pragma once

#include "dnn/core/weight_only.h"
#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// A CodedMatrix with its sizes worked out, since inner loops may not call its functions.
struct CodedOperand : CodedData {
  int64_t bits = 0;
  int64_t depth = 0;
  int64_t strips = 0;
  int64_t words = 0;
  int64_t blocks = 0;
  int64_t block_words = 0;
};

/// The inner loops of products with coded weights. Ranges of columns start on a whole vector.
struct WeightOnlyLoops {
  /// y = epilogue(row * b), decoding in registers. The row is padded with zeros to whole words. y
  /// and the epilogue start at column 0.
  void (*multiply_row)(const CodedOperand& b, const float* row, IndexRange columns,
                       const Epilogue& epilogue, float* y);
  /// Writes the rows that these words hold, as GemmArgs::panel.
  void (*decode_panel)(const CodedOperand& b, IndexRange words, IndexRange columns, float* panel);
};

}  // namespace wrenlite::dnn::cpu

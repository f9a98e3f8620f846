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
  /// Only for one row: see bypasses_cache().
  bool bypasses_cache = false;
  /// Null, or the scales as bfloat16, which a block product of one row then reads.
  const uint16_t* short_scales = nullptr;
};

/// y = epilogue(a * b), for some columns. y and the epilogue start at column 0.
struct BlockProduct {
  /// Tile after tile, each {blocks, its rows}.
  const InputBlock* a;
  int64_t rows;
  const CodedOperand& b;
  IndexRange columns;
  Epilogue epilogue;
  Target y;
};

struct BlockLoops {
  int64_t tile_rows;
  void (*multiply)(const BlockProduct& product);
};

/// The inner loops of products with coded weights. Ranges of columns start on a whole vector.
struct WeightOnlyLoops {
  /// y = epilogue(row * b), decoding in registers. The row is padded with zeros to whole words. y
  /// and the epilogue start at column 0.
  void (*multiply_row)(const CodedOperand& b, const float* row, IndexRange columns,
                       const Epilogue& epilogue, float* y);
  /// Writes the rows that these words hold, as GemmArgs::panel.
  void (*decode_panel)(const CodedOperand& b, IndexRange words, IndexRange columns, float* panel);

  void (*quantize_blocks)(const float* x, int64_t blocks, InputBlock* y, int64_t y_pitch);
  const BlockLoops* short_blocks;
  /// Null if the instruction set has no int8 dot product.
  const BlockLoops* int8_blocks;
};

}  // namespace wrenlite::dnn::cpu

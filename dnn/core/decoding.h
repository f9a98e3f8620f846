#pragma once

#include "dnn/core/weight_only.h"

/// Problems that widen weights of few bits.
namespace wrenlite::dnn {

/// Decodes the columns that the indices name. These count from the end if negative.
///
/// Frame: int64 indices {count}, codes, scales, zero points or null -> float32 {count, depth}.
struct WeightOnlyGatherProblem {
  CodedMatrix table;
  bool has_real_zero_points = false;
  int64_t count = 0;
};

/// Frame: bytes that hold integers of 2, 4 or 8 bits, lowest first -> int8 or uint8 {rows, length}.
struct UnpackBitsProblem {
  int64_t bits = 4;
  bool is_signed = false;
  int64_t rows = 0;
  int64_t length = 0;
  /// The integers that are skipped after each row.
  int64_t row_padding = 0;
};

}  // namespace wrenlite::dnn

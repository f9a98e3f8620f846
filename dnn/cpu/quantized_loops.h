#pragma once

#include "dnn/core/quantized.h"
#include "dnn/cpu/micro_kernels.h"

/// The inner loops on values narrower than a float. Like those of micro_kernels.h, they are
/// compiled once per instruction set.
namespace wrenlite::dnn::cpu {

using ByteSource = Rows<const uint8_t>;
using ByteTarget = Rows<uint8_t>;

/// Two or four narrow values, or one sum of their products. A product of words has the tiles and
/// panels of a product of floats.
using Word = uint32_t;

/// sums {rows, vectors * lanes} = start + the dot products of x with the weights.
struct DotArgs {
  /// Where each row starts, unless there is a table of that.
  ByteSource x;
  const uint8_t* const* table = nullptr;
  /// A row has `words` words at each of these byte offsets.
  const int64_t* segments = nullptr;
  int64_t segment_count = 0;
  int64_t words = 0;
  const Word* weights = nullptr;
  const Word* start = nullptr;
  int64_t rows = 0;
  int64_t vectors = 0;
  Word* sums = nullptr;
  /// The weights that come next, which are fetched into the cache along the way.
  const Word* upcoming = nullptr;
  int64_t upcoming_count = 0;
};

/// The loops around one dot-product instruction.
struct DotLoops {
  /// The type of the values in a word: "int8", "int16" or "bfloat16".
  const char* name;
  int64_t value_bytes;
  /// Whether the bytes of x count as signed. Those of the weights always do.
  bool is_signed;

  /// Turns rows of the input into dense values: floats by rounding, bytes after an xor with `flip`.
  void (*stage)(ByteSource x, int64_t rows, int64_t columns, uint8_t flip, uint8_t* y);
  /// The weights are a panel {segments * words, vectors * lanes} of at most panel_vectors.
  void (*multiply)(const DotArgs& args);

  /// As stage(), but word i holds element i of each of as many lines as it has values.
  void (*interleave)(const uint8_t* const* lines, int64_t pitch, int64_t rows, int64_t columns,
                     uint8_t flip, Word* y);
  /// Each column reads its own word of each segment. The weights are {vectors, segments, lanes}.
  void (*depthwise)(const DotArgs& args);
};

/// Sums, with the scale and bias of each column. All can be read in whole vectors.
struct ScaledSums {
  Rows<const Word> sums;
  const float* scales = nullptr;
  const float* bias = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
};

struct QuantizedLoops {
  const DotLoops* int16_dot;
  /// These need an extension of the instruction set (see isa.cpp), and are null if it has none.
  const DotLoops* int8_dot;
  const DotLoops* bfloat16_dot;

  void (*to_floats)(const ScaledSums& sums, Target y);
  /// The residual may be null.
  void (*requantize)(const ScaledSums& sums, const Requantization& how, ByteSource residual,
                     ByteTarget y);

  void (*decode)(const Encoding& encoding, ByteSource x, Target y, int64_t rows, int64_t columns);
  /// y = rounding(x / scale)
  void (*encode)(float scale, const Rounding& rounding, Source x, ByteTarget y, int64_t rows,
                 int64_t columns);
  void (*lookup)(const uint8_t* table, ByteSource x, ByteTarget y, int64_t rows, int64_t columns);
  /// y = max(x, y)
  void (*raise_to)(bool is_signed, ByteSource x, ByteTarget y, int64_t rows, int64_t columns);
};

}  // namespace wrenlite::dnn::cpu

#pragma once

#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// How elements of any type become *keys*: signed integers, of which the highest ranks first.
struct KeyFormat {
  int64_t element_bytes = 0;
  /// The bits of a float's infinity, or 0 for integers.
  int64_t infinity = 0;
  /// Exclusive-ored into the keys, to reverse their order or to read them as unsigned.
  int64_t flip = 0;
  bool nan_ranks_first = true;
};

/// Whether the last of equal keys wins. The highest key that there can be stands for NaN.
struct TieBreak {
  bool last_of_equals = false;
  bool last_of_highest = false;
};

/// The most keys in a vector. KeyLoops may read and write so many past the end of an array of keys.
inline constexpr int64_t kKeyPadding = 16;

template <class Key>
struct KeyLoops {
  /// Keys of 32 bits hold any narrower element.
  void (*read)(const KeyFormat& format, const void* x, Key* keys, int64_t count);
  /// The highest key of each row and, if it reaches the bound, its column.
  void (*best_of_rows)(Rows<const Key> keys, int64_t rows, int64_t columns, TieBreak ties,
                       Key bound, Key* best, Key* places);
  /// Updates the highest key of each column, and its row. `keys` starts at row `rows.begin`.
  void (*best_of_columns)(Rows<const Key> keys, IndexRange rows, int64_t columns, TieBreak ties,
                          Key* best, Key* places);
  /// Lists the places of the keys that reach the bound, and returns how many there are.
  int64_t (*select)(const Key* keys, int64_t count, Key bound, Key* places);
  /// For each key, how many are higher.
  void (*count_higher)(const Key* keys, int64_t count, Key* higher);
};

/// y = (x - mean) * factor + shift, with one of each for a row, or for a column.
struct Standardization {
  const float* means = nullptr;
  const float* factors = nullptr;
  const float* shifts = nullptr;
  bool is_per_row = false;
};

/// Reductions and normalisations. A build for particular models may leave any of them null.
struct AxisLoops {
  /// Dense rows of at least 8 elements. Not for products.
  void (*reduce_double_rows)(Reduction reduction, const double* x, double* y, int64_t rows,
                             int64_t columns);

  void (*softmax_rows)(Source x, Target y, int64_t rows, int64_t columns, bool logarithm);
  /// For at most kStripColumns.
  void (*softmax_columns)(Source x, Target y, int64_t rows, int64_t columns, bool logarithm);

  /// The mean of each row or column, and the sum of the squared differences from it.
  void (*row_moments)(Source x, int64_t rows, int64_t columns, float* means, float* squares);
  void (*column_moments)(Source x, int64_t rows, int64_t columns, float* means, float* squares);
  /// Then adds `addend`, if it is not null, and applies the activation.
  void (*standardize)(Source x, const Standardization& terms, Source addend,
                      const Activation& activation, Target y, int64_t rows, int64_t columns);

  const KeyLoops<int32_t>* narrow_keys;
  const KeyLoops<int64_t>* wide_keys;
};

/// The width of the strips into which kernels cut the inner axis.
inline constexpr int64_t kStripColumns = 256;

}  // namespace wrenlite::dnn::cpu

#pragma once

#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// The products of some queries with their keys, and what turns them into scores. Everything is
/// indexed by the key.
struct ScoreRows {
  /// Its rows are padded to whole vectors.
  Target products;
  int64_t rows;
  /// One per row: the keys that it sees. They lie in `span`.
  const IndexRange* seen;
  IndexRange span;
  /// As in ScoreRules. The mask and the flags may be null.
  float scale;
  Source mask;
  Rows<const uint8_t> flags;
  float fill;
  bool fills_if;
  bool fills_last;
  /// The keys before this one are known to have a mask of 0 and no fill.
  int64_t first_masked;
};

struct AttentionLoops {
  /// Replaces the products in the span, and up to whole vectors, with exp(score - the row's largest
  /// score), or with 0 for keys that are not seen. Gives each row's sum and largest score.
  void (*exponentiate_scores)(const ScoreRows& scores, float* sums, float* maxima);
};

}  // namespace wrenlite::dnn::cpu

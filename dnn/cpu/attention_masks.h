#pragma once

#include "dnn/core/attention.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {

/// The mask and the flags of some queries. Either may be null.
struct MaskRows {
  Source mask;
  Rows<const uint8_t> flags;
  int64_t rows = 0;
};

/// Finds the keys for which masks need not be applied one by one. Heads usually share their masks,
/// so it remembers its last result. It lies in scratch memory.
class MaskSurvey {
 public:
  /// A mask or a fill below kShut leaves no share to a key, in a row that has a score above kOpen.
  static constexpr float kShut = -1e30F;
  static constexpr float kOpen = -1e25F;

  void update(const MicroKernels& micro, const ScoreRules& rules, const MaskRows& masks,
              IndexRange seen);

  /// The keys that are seen, without runs at either end that are shut for all rows.
  IndexRange open() const { return open_; }
  /// The open keys before this one have a mask of 0 and no fill.
  int64_t first_masked() const { return first_masked_.value_or(open_.begin); }

 private:
  MaskRows masks_;
  IndexRange seen_;
  IndexRange open_;
  std::optional<int64_t> first_masked_;
};

}  // namespace wrenlite::dnn::cpu

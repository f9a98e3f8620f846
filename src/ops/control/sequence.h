#pragma once

#include "graph/operator.h"

/// Lists of tensors. A sequence is two ordinary values: a vector of all its tensors' elements, and
/// their shapes as int64 {tensors, kMaxRank}, filled up with -1. The shapes are worked out while
/// planning, so at run time only slices and concatenations remain. Negative positions count from
/// the end.
namespace wrenlite::ops {

/// Inputs: any number of tensors of one type, at least one. Gives their sequence.
struct MakeSequence {
  static constexpr std::string_view name = "MakeSequence";

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x, optional size of all parts or list of each part's size. Gives the parts' sequence.
struct SplitToSequence {
  static constexpr std::string_view name = "SplitToSequence";
  int64_t axis = 0;
  /// Without sizes each part has an extent of 1, and this says whether it keeps the axis.
  bool keep_dims = true;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: a sequence, a position. Gives the tensor there.
struct SequenceAt {
  static constexpr std::string_view name = "SequenceAt";

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: a sequence, optional position (else the end), optional tensor. Gives the sequence with
/// that tensor inserted or, if there is none, with one erased.
struct EditSequence {
  static constexpr std::string_view name = "EditSequence";

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: a sequence. Concatenates its tensors.
struct JoinSequence {
  static constexpr std::string_view name = "JoinSequence";
  int64_t axis = 0;
  bool new_axis = false;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops

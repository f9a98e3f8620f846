#pragma once

#include "dnn/core/attention.h"
#include "graph/operator.h"

/// The core operators that the parts of a transformer expand into. They are never stored, and have
/// no gradients.
namespace wrenlite::ops {

/// See dnn::AttentionProblem. The heads are axis -3, and those of the keys and values may be any
/// divisor of the queries'.
/// Inputs: q, k, v, then optionally a mask and flags, which broadcast to the scores and span the
/// keys, and key counts and first positions, which broadcast to the scores' first elements.
struct FusedAttention {
  static constexpr std::string_view name = "FusedAttention";
  enum Input : size_t { kQueries, kKeys, kValues, kMask, kFlags, kKeyCounts, kFirstPositions };
  dnn::ScoreRules rules;
  /// Whether k is {..., keys, size}, not {..., size, keys}.
  bool transpose_keys = false;

  bool operator==(const FusedAttention&) const = default;
  static FloatRoles float_roles() { return {Flow::multiplies, 0, 0}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// See dnn::RotaryProblem, also for the inputs. The positions broadcast.
struct Rotate {
  static constexpr std::string_view name = "Rotate";
  bool interleaved = false;

  static FloatRoles float_roles() { return {.inputs = 0b111}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// See dnn::CacheWriteProblem. Inputs: as there, and the steps of the result.
struct CacheWrite {
  static constexpr std::string_view name = "CacheWrite";

  static FloatRoles float_roles() { return {Flow::picks, 0b11}; }
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

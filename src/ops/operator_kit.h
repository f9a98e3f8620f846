#pragma once

// What the source file of an operator needs.
#include "dnn/core/arithmetic.h"
#include "graph/infer_context.h"
#include "graph/layout_context.h"
#include "ops/expr.h"

namespace wrenlite::ops {

/// The expand() of an operator whose kernel and outputs are float32 only. If input 0 is a 16-bit
/// float, the operator runs between casts; otherwise it stays as it is.
std::vector<Var> widen_half_floats(const ExpandContext& context, const Operator& op);

/// For operation counts, which can exceed an integer.
inline double elements(const Layout& operand) {
  return static_cast<double>(operand.shape.product());
}

/// Resolves negative axes, and refuses those that are out of range or repeated.
Dims resolve_axes(const Dims& axes, int rank);

}  // namespace wrenlite::ops

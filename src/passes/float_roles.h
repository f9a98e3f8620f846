#pragma once

#include <cstdint>
#include <optional>

#include "graph/operator.h"

namespace wrenlite::passes {

/// How an operator's element types hang together, as far as widen_floats() must know before there
/// are types. Its other float inputs may be given as float32 without changing its results' types.
struct FloatRoles {
  static constexpr uint32_t kAll = ~0U;

  /// Bit i is set if input i has the type that the operator works in. The last bit is for the rest.
  uint32_t inputs = 1;
  /// The same for the outputs. The others are not 16-bit floats.
  uint32_t outputs = 1;
  /// Whether the last bit of an input can change the result by more than a rounding error.
  bool needs_exact_inputs = false;
  /// Whether it reads only some elements of input 0, or none.
  bool selects = false;

  static bool has(uint32_t set, size_t index) {
    return (set >> (index < 31 ? index : 31) & 1) != 0;
  }
};

/// Empty for operators that are to get their inputs in the types that the model gave them.
std::optional<FloatRoles> float_roles(const Operator& op);

}  // namespace wrenlite::passes

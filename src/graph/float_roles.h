#pragma once

#include <cstddef>
#include <cstdint>

namespace wrenlite {

/// How closely a value is read, from least to most. From `domain` on, the model can tell an exact
/// result from a rounded one.
enum class Scrutiny : uint8_t {
  none,
  /// It reaches the caller.
  returned,
  /// Its zeros, signs and denormals matter, as for a divisor or the argument of Sqrt or Log.
  domain,
  /// It is a term of a difference whose domain matters.
  cancellation,
  /// Its last bit matters, as for a comparison, Floor or a cast to an integer.
  last_bit,
};

/// How an operator's results follow from the elements of its inputs.
enum class Flow : uint8_t {
  /// Each result is computed from all inputs.
  computes,
  /// Each result is an element of one of them.
  picks,
  /// As `picks`, but most of input 0 may be left unread.
  looks_up,
  /// Each result is a long sum of products, usually with weights.
  multiplies,
  /// It reads no elements.
  measures,
};

/// What passes may assume about an operator's arithmetic, even before there are types. One without
/// these is taken to depend on the last bit of every input, in the type that the model gave it.
struct FloatRoles {
  static constexpr uint32_t kAll = ~0U;

  Flow flow = Flow::computes;
  /// Bit i is set if input i has the type that the operator works in. The last bit is for the rest.
  /// Its other float inputs may be given as float32 without changing its results' types.
  uint32_t inputs = 1;
  /// The same for the outputs. The others are not 16-bit floats.
  uint32_t outputs = 1;
  /// How closely it reads its inputs or, if it multiplies, its sums.
  Scrutiny scrutiny = Scrutiny::none;

  static bool has(uint32_t set, size_t index) {
    return (set >> (index < 31 ? index : 31) & 1) != 0;
  }
};

}  // namespace wrenlite

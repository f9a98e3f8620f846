#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "dnn/core/elementwise.h"
#include "dnn/core/host_device.h"

/// What each element-wise function means, on one element. T is never a 16-bit float.
namespace wrenlite::dnn::formula {

/// What sums and products of T are accumulated in. Unsigned arithmetic wraps around by definition.
template <class T>
using Accumulator = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

template <class T>
constexpr bool is_negative(T x) {
  if constexpr (std::is_signed_v<T>) return x < 0;
  return false;
}

template <class T>
WRENLITE_HOST_DEVICE T maximum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a)) return a;
  }
  return a > b ? a : b;
}

template <class T>
WRENLITE_HOST_DEVICE T minimum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a)) return a;
  }
  return a < b ? a : b;
}

/// The identities of maximum() and minimum().
template <class T>
constexpr T kLowest = std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                                           : std::numeric_limits<T>::lowest();
template <class T>
constexpr T kHighest = std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                                            : std::numeric_limits<T>::max();

template <class To, class From>
WRENLITE_HOST_DEVICE To convert(From x) {
  if constexpr (std::is_same_v<To, bool>) {
    return x != 0;
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(kLowest<To>)) return kLowest<To>;
    return x >= static_cast<From>(kHighest<To>) ? kHighest<To> : static_cast<To>(x);
  } else {
    return To(static_cast<Arithmetic<To>>(x));
  }
}

/// Any function of floats. Narrower types are computed in double and rounded once.
double activate(const Activation& activation, double x);
/// binary_float() and binary_integer() compiled once. The inner loops cannot call inline functions.
double combine(BinaryFunction function, double a, double b);
int64_t combine_integers(BinaryFunction function, bool are_signed, int64_t a, int64_t b);

/// The result is to be cut back to the size of T.
template <class T>
WRENLITE_HOST_DEVICE uint64_t unary_integer(UnaryFunction function, T x) {
  const auto bits = static_cast<uint64_t>(+x);
  switch (function) {
    case UnaryFunction::bit_not: return std::is_same_v<T, bool> ? bits ^ 1 : ~bits;
    case UnaryFunction::abs: return is_negative(x) ? 0 - bits : bits;
    case UnaryFunction::neg: return 0 - bits;
    case UnaryFunction::sign: return is_negative(x) ? ~uint64_t{0} : uint64_t{bits != 0};
    case UnaryFunction::square: return bits * bits;
    case UnaryFunction::relu: return is_negative(x) ? 0 : bits;
    default: return bits;
  }
}

template <class T>
WRENLITE_HOST_DEVICE bool compare(BinaryFunction function, T a, T b) {
  switch (function) {
    case BinaryFunction::equal: return a == b;
    case BinaryFunction::not_equal: return a != b;
    case BinaryFunction::less: return a < b;
    default: return a <= b;
  }
}

template <class T>
WRENLITE_HOST_DEVICE T binary_float(BinaryFunction function, T a, T b) {
  switch (function) {
    case BinaryFunction::add: return a + b;
    case BinaryFunction::sub: return a - b;
    case BinaryFunction::mul: return a * b;
    case BinaryFunction::div: return a / b;
    case BinaryFunction::floor_div: return std::floor(a / b);
    case BinaryFunction::mod: {
      const T rest = std::fmod(a, b);
      if (rest == 0) return std::copysign(rest, b);
      return (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case BinaryFunction::fmod: return std::fmod(a, b);
    case BinaryFunction::pow: return std::pow(a, b);
    case BinaryFunction::min: return minimum(a, b);
    case BinaryFunction::max: return maximum(a, b);
    case BinaryFunction::prelu: return a < 0 ? a * b : a;
    default: return std::atan2(a, b);
  }
}

/// T is int64_t or uint64_t. Narrower types are widened, and their results cut back to size.
template <class T>
WRENLITE_HOST_DEVICE T binary_integer(BinaryFunction function, T a, T b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  // Dividing by 0, or the lowest value by -1, would raise SIGFPE.
  const bool by_minus_one = is_negative(b) && y + 1 == 0;
  const auto quotient = [&]() -> T { return b == 0 ? 0 : by_minus_one ? 0 - x : a / b; };
  const auto rest = [&]() -> T { return b == 0 || by_minus_one ? 0 : a % b; };
  const auto rounded_up = [&] { return rest() != 0 && is_negative(a) != is_negative(b); };
  switch (function) {
    case BinaryFunction::add: return x + y;
    case BinaryFunction::sub: return x - y;
    case BinaryFunction::mul: return x * y;
    case BinaryFunction::div: return quotient();
    case BinaryFunction::floor_div: return quotient() - (rounded_up() ? 1 : 0);
    case BinaryFunction::mod: return rest() + (rounded_up() ? b : 0);
    case BinaryFunction::fmod: return rest();
    case BinaryFunction::pow: {
      if (is_negative(b) && x != 1 && x + 1 != 0) return 0;
      uint64_t power = 1;
      for (uint64_t base = x, bits = y; bits != 0; bits >>= 1, base *= base) {
        if ((bits & 1) != 0) power *= base;
      }
      return power;
    }
    case BinaryFunction::min: return minimum(a, b);
    case BinaryFunction::max: return maximum(a, b);
    case BinaryFunction::prelu: return is_negative(a) ? x * y : x;
    case BinaryFunction::shift_left: return y < 64 ? x << y : 0;
    case BinaryFunction::shift_right: return y < 64 ? a >> y : is_negative(a) ? ~T{0} : 0;
    case BinaryFunction::bit_and: return x & y;
    case BinaryFunction::bit_or: return x | y;
    default: return x ^ y;
  }
}

}  // namespace wrenlite::dnn::formula

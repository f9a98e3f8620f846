#pragma once

#include <numbers>

#include "dnn/reference/formulas.h"

namespace wrenlite::dnn::formula {

/// Any function of floats, computed in T.
template <class T>
WRENLITE_HOST_DEVICE T unary_float(const Activation& activation, T x) {
  const T alpha = activation.alpha;
  const T beta = activation.beta;
  const auto hard_sigmoid = [&] { return minimum(maximum(alpha * x + beta, T{0}), T{1}); };
  const auto softplus = [&] { return maximum(x, T{0}) + std::log1p(std::exp(-std::fabs(x))); };
  switch (activation.function) {
    case UnaryFunction::identity:
    case UnaryFunction::bit_not: break;
    case UnaryFunction::abs: return std::fabs(x);
    case UnaryFunction::neg: return -x;
    case UnaryFunction::sign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case UnaryFunction::square: return x * x;
    case UnaryFunction::relu: return maximum(x, T{0});
    case UnaryFunction::ceil: return std::ceil(x);
    case UnaryFunction::floor: return std::floor(x);
    case UnaryFunction::round_even: return std::nearbyint(x);
    case UnaryFunction::round_away: return std::round(x);
    case UnaryFunction::sqrt: return std::sqrt(x);
    case UnaryFunction::reciprocal: return 1 / x;
    case UnaryFunction::exp: return std::exp(x);
    case UnaryFunction::expm1: return std::expm1(x);
    case UnaryFunction::log: return std::log(x);
    case UnaryFunction::log1p: return std::log1p(x);
    case UnaryFunction::sin: return std::sin(x);
    case UnaryFunction::cos: return std::cos(x);
    case UnaryFunction::tan: return std::tan(x);
    case UnaryFunction::asin: return std::asin(x);
    case UnaryFunction::acos: return std::acos(x);
    case UnaryFunction::atan: return std::atan(x);
    case UnaryFunction::sinh: return std::sinh(x);
    case UnaryFunction::cosh: return std::cosh(x);
    case UnaryFunction::tanh: return std::tanh(x);
    case UnaryFunction::asinh: return std::asinh(x);
    // musl's gives a number for some large negative arguments.
    case UnaryFunction::acosh: return std::acosh(x < 1 ? T{0} : x);
    case UnaryFunction::atanh: return std::atanh(x);
    case UnaryFunction::erf: return std::erf(x);
    case UnaryFunction::erfc: return std::erfc(x);
    case UnaryFunction::sigmoid: return 1 / (1 + std::exp(-x));
    case UnaryFunction::softplus: return softplus();
    case UnaryFunction::clip: return minimum(maximum(x, alpha), beta);
    case UnaryFunction::leaky_relu: return x < 0 ? alpha * x : x;
    case UnaryFunction::elu: return beta * (x < 0 ? alpha * std::expm1(x) : x);
    case UnaryFunction::hard_sigmoid: return hard_sigmoid();
    case UnaryFunction::hard_swish: return x * hard_sigmoid();
    case UnaryFunction::affine: return alpha * x + beta;
    case UnaryFunction::scaled_tanh: return alpha * std::tanh(beta * x);
    case UnaryFunction::softsign: return x / (1 + std::fabs(x));
    case UnaryFunction::thresholded_relu: return x > alpha ? x : 0;
    case UnaryFunction::silu: return x / (1 + std::exp(-x));
    case UnaryFunction::mish: return x * std::tanh(softplus());
    case UnaryFunction::gelu:
      return std::isinf(x) ? maximum(x, T{0}) : x / 2 * std::erfc(-x / T(std::numbers::sqrt2));
    case UnaryFunction::gelu_tanh: {
      // (1 + tanh(u)) / 2 is the sigmoid of 2u, which does not cancel.
      constexpr double kTwiceRoot = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
      return x / (1 + std::exp(T(-kTwiceRoot) * (x + T(0.044715) * x * x * x)));
    }
  }
  return x;
}

}  // namespace wrenlite::dnn::formula

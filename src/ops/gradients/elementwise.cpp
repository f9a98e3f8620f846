#include "ops/elementwise/elementwise.h"

#include <numbers>

#include "ops/gradients/rules.h"
#include "ops/megengine/dropout.h"

namespace wrenlite::ops {
namespace {

using U = UnaryFunction;
using B = BinaryFunction;

Var square(Var x) { return unary(U::square, x); }
Var root(Var x) { return unary(U::sqrt, x); }
Var exp(Var x) { return unary(U::exp, x); }
Var is_below(Var x, double bound) { return binary(B::less, x, scalar_like(x, bound)); }
Var is_above(Var x, double bound) { return binary(B::less, scalar_like(x, bound), x); }
Var is_nonzero(Var x) { return binary(B::not_equal, x, scalar_like(x, 0)); }

/// Where a hard sigmoid with this result is not flat.
Var is_on_ramp(Var y) { return binary(B::bit_and, is_above(y, 0), is_below(y, 1)); }

Var gelu_slope(Var x) {
  const Var distribution = unary(U::erf, x / std::numbers::sqrt2) * 0.5 + 0.5;
  return distribution +
         x * exp(square(x) * -0.5) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

Var gelu_tanh_slope(Var x) {
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kCubic = 0.044715;
  const Var t = unary(U::tanh, x * (square(x) * kCubic + 1) * kScale);
  return (t + 1 + x * (1 - square(t)) * (square(x) * (3 * kCubic) + 1) * kScale) * 0.5;
}

Var unary_gradient(const Activation& activation, Var x, Var y, Var g) {
  const auto [function, alpha, beta] = activation;
  switch (function) {
    case U::identity: return g;
    case U::sign:
    case U::ceil:
    case U::floor:
    case U::round_even:
    case U::round_away: return {};
    case U::abs: return g * unary(U::sign, x);
    case U::neg: return -g;
    case U::square: return g * x * 2;
    case U::relu: return only_where(is_above(y, 0), g);
    case U::sqrt: return g / (y * 2);
    case U::reciprocal: return -g * square(y);
    case U::exp: return g * y;
    case U::expm1: return g * exp(x);
    case U::log: return g / x;
    case U::log1p: return g / (x + 1);
    case U::sin: return g * unary(U::cos, x);
    case U::cos: return -g * unary(U::sin, x);
    case U::tan: return g * (square(y) + 1);
    case U::asin: return g / root(1 - square(x));
    case U::acos: return -g / root(1 - square(x));
    case U::atan: return g / (square(x) + 1);
    case U::sinh: return g * unary(U::cosh, x);
    case U::cosh: return g * unary(U::sinh, x);
    case U::tanh: return g * (1 - square(y));
    case U::asinh: return g / root(square(x) + 1);
    case U::acosh: return g / root(square(x) - 1);
    case U::atanh: return g / (1 - square(x));
    case U::erf: return g * exp(-square(x)) * (2 * std::numbers::inv_sqrtpi);
    case U::erfc: return g * exp(-square(x)) * (-2 * std::numbers::inv_sqrtpi);
    case U::sigmoid: return g * y * (1 - y);
    case U::softplus: return g * unary(U::sigmoid, x);
    case U::clip: return only_where(binary(B::equal, x, y), g);
    case U::leaky_relu: return where(is_below(x, 0), g * alpha, g);
    case U::elu: return where(is_below(x, 0), g * exp(x) * alpha, g) * beta;
    case U::hard_sigmoid: return only_where(is_on_ramp(y), g * alpha);
    case U::hard_swish: {
      const Var gate = unary(U::hard_sigmoid, x, alpha, beta);
      return g * (gate + only_where(is_on_ramp(gate), x * alpha));
    }
    case U::affine: return g * alpha;
    case U::scaled_tanh: return g * (1 - square(unary(U::tanh, x * beta))) * (alpha * beta);
    case U::softsign: return g / square(unary(U::abs, x) + 1);
    case U::thresholded_relu: return only_where(is_above(x, alpha), g);
    case U::silu: {
      const Var gate = unary(U::sigmoid, x);
      return g * (gate + y * (1 - gate));
    }
    case U::gelu: return g * gelu_slope(x);
    case U::gelu_tanh: return g * gelu_tanh_slope(x);
    case U::mish: {
      const Var gate = unary(U::tanh, unary(U::softplus, x));
      return g * (gate + x * (1 - square(gate)) * unary(U::sigmoid, x));
    }
    default: fail("this unary function has no gradient");
  }
}

/// Both have the shape of the result.
Gradients binary_gradients(BinaryFunction function, Var a, Var b, Var y, Var g) {
  switch (function) {
    case B::add: return {g, g};
    case B::sub: return {g, -g};
    case B::mul: return {g * b, g * a};
    case B::div: return {g / b, -g * y / b};
    case B::floor_div: return {};
    case B::mod:
    case B::fmod: return {g, g * unary(U::round_even, (y - a) / b)};
    case B::pow:
      return {only_where(is_nonzero(b), g * b * binary(B::pow, a, b - 1)),
              only_where(is_nonzero(a), g * y * unary(U::log, a))};
    case B::min:
    case B::max:
      return {only_where(binary(B::equal, a, y), g), only_where(binary(B::not_equal, a, y), g)};
    case B::prelu: return {where(is_below(a, 0), g * b, g), only_where(is_below(a, 0), g * a)};
    case B::atan2: {
      const Var scaled = g / (square(a) + square(b));
      return {scaled * b, -scaled * a};
    }
    default: fail("this binary function has no gradient");
  }
}

Gradients summed_to_inputs(Gradients gradients, const ForwardStep& step) {
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (gradients[i]) gradients[i] = sum_to(gradients[i], step.inputs[i].shape());
  }
  return gradients;
}

}  // namespace

std::optional<Gradients> elementwise_rule(const Operator& op, const ForwardStep& step) {
  const Var g = step.gradient();
  if (const auto* unary = op.as<Unary>()) {
    return Gradients{unary_gradient(unary->activation, step.x(), step.y(), g)};
  }
  if (const auto* binary = op.as<Binary>()) {
    return summed_to_inputs(
        binary_gradients(binary->function, step.x(), step.inputs[1], step.y(), g), step);
  }
  if (op.as<Where>()) {
    const Var zero = scalar_like(g, 0);
    return summed_to_inputs({{}, where(step.x(), g, zero), where(step.x(), zero, g)}, step);
  }
  if (op.as<Cast>()) return Gradients{cast_like(g, step.x())};
  if (const auto* dropout = op.as<Dropout>()) {
    require(step.outputs.size() == 2, "the gradient of Dropout needs its second output, the mask");
    return Gradients{step.builder.add(DropoutBackward{dropout->probability}, {g, step.outputs[1]})};
  }
  return {};
}

}  // namespace wrenlite::ops

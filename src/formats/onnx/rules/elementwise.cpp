#include "ops/elementwise/elementwise.h"

#include <cmath>
#include <limits>

#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/elementwise/arithmetic.h"

namespace wrenlite::formats::onnx {
namespace {

using U = UnaryFunction;
using B = BinaryFunction;

void apply(NodeReader& n, U function, float alpha = 0, float beta = 0) {
  n.gives(unary(function, n.input(0), alpha, beta));
}

void apply(NodeReader& n, B function, size_t left = 0) {
  n.gives(binary(function, n.input(left), n.input(1 - left)));
}

template <auto function>
void plain(NodeReader& n) {
  apply(n, function);
}

Var fold_inputs(NodeReader& n, B function) {
  Var y = n.input(0);
  for (size_t i = 1; i < n.input_count(); ++i) y = binary(function, y, n.input(i));
  return y;
}

Var is_above(Var x, double bound) { return binary(B::less, scalar_like(x, bound), x); }
Var is_below(Var x, double bound) { return binary(B::less, x, scalar_like(x, bound)); }

void bit_shift(NodeReader& n) {
  const std::string_view direction = n.text("direction");
  require(direction == "LEFT" || direction == "RIGHT", "direction '{}' is unknown", direction);
  apply(n, direction == "LEFT" ? B::shift_left : B::shift_right);
}

void disregard_float8_rounding(NodeReader& n) {
  n.disregard("saturate");
  n.disregard("round_mode");
}

void cast_rule(NodeReader& n) {
  disregard_float8_rounding(n);
  if (n.integer("to") == proto::kStringType && n.labelled_input(0).holds_texts())
    return n.gives(n.labelled_input(0));
  n.becomes(ops::Cast{n.dtype("to")}, 1);
}

void cast_like_rule(NodeReader& n) {
  disregard_float8_rounding(n);
  n.becomes(ops::CastLike{}, 2);
}

void celu(NodeReader& n) {
  const Var x = n.input(0);
  const float alpha = n.real("alpha", 1);
  if (alpha == 1) return apply(n, U::elu, 1, 1);
  n.gives(where(is_below(x, 0), unary(U::expm1, x / alpha) * alpha, x));
}

void clip(NodeReader& n) {
  if (n.opset() >= 11) return n.becomes(ops::Clip{}, 3);
  constexpr float kLargest = std::numeric_limits<float>::max();
  apply(n, U::clip, n.real("min", -kLargest), n.real("max", kLargest));
}

void equal(NodeReader& n) {
  const Operand a = n.labelled_input(0);
  const Operand b = n.labelled_input(1);
  if (!a.holds_texts() || !b.holds_texts()) return apply(n, B::equal);
  require_supported(a.texts == Texts::listed || b.texts == Texts::listed,
                    "comparing the strings of two inputs is not supported");
  n.gives(binary(B::equal, a.tensor, b.tensor));
}

Var gelu(NodeReader& n) {
  return unary(n.choice("approximate", false, {"none", "tanh"}) ? U::gelu_tanh : U::gelu,
               n.input(0));
}

void is_inf(NodeReader& n) {
  const Var x = n.input(0);
  const bool positive = n.flag("detect_positive", true);
  const bool negative = n.flag("detect_negative", true);
  // Nothing equals NaN, so it stands for neither side.
  const double infinity = positive ? HUGE_VAL : negative ? -HUGE_VAL : NAN;
  n.gives(binary(B::equal, positive && negative ? unary(U::abs, x) : x, scalar_like(x, infinity)));
}

void selu(NodeReader& n) {
  apply(n, U::elu, n.real("alpha", 1.67326319F), n.real("gamma", 1.05070102F));
}

void shrink(NodeReader& n) {
  const Var x = to_float(n.input(0));
  const float bound = n.real("lambd", 0.5F);
  const float bias = n.real("bias", 0);
  const Var high = where(is_above(x, bound), x - bias, scalar_like(x, 0));
  n.gives(cast_like(where(is_below(x, -bound), x + bias, high), n.input(0)));
}

Var swish(NodeReader& n) {
  return n.input(0) * unary(U::sigmoid, scaled(n.input(0), n.real("alpha", 1)));
}

void thresholded_relu(NodeReader& n) {
  const Var x = n.input(0);
  n.gives(where(is_above(x, n.real("alpha", 1)), x, scalar_like(x, 0)));
}

constexpr Rule kElementwiseRules[] = {
    {"Abs", plain<U::abs>},
    {"Acos", plain<U::acos>},
    {"Acosh", plain<U::acosh>},
    {"Add", plain<B::add>},
    {"And", plain<B::bit_and>},
    {"Asin", plain<U::asin>},
    {"Asinh", plain<U::asinh>},
    {"Atan", plain<U::atan>},
    {"Atanh", plain<U::atanh>},
    {"BitCast", [](NodeReader& n) { n.becomes(ops::BitCast{n.dtype("to")}, 1); }},
    {"BitShift", bit_shift},
    {"BitwiseAnd", plain<B::bit_and>},
    {"BitwiseNot", plain<U::bit_not>},
    {"BitwiseOr", plain<B::bit_or>},
    {"BitwiseXor", plain<B::bit_xor>},
    {"Cast", cast_rule},
    {"CastLike", cast_like_rule},
    {"Ceil", plain<U::ceil>},
    {"Celu", celu},
    {"Clip", clip},
    {"Cos", plain<U::cos>},
    {"Cosh", plain<U::cosh>},
    {"Div", plain<B::div>},
    {"Elu", [](NodeReader& n) { apply(n, U::elu, n.real("alpha", 1), 1); }},
    {"Equal", equal},
    {"Erf", plain<U::erf>},
    {"Exp", plain<U::exp>},
    {"Expm1", plain<U::expm1>},
    {"Floor", plain<U::floor>},
    {"GeGLU", [](NodeReader& n) { n.gives(gelu(n) * n.input(1)); }},
    {"Gelu", [](NodeReader& n) { n.gives(gelu(n)); }},
    {"Greater", [](NodeReader& n) { apply(n, B::less, 1); }},
    {"GreaterOrEqual", [](NodeReader& n) { apply(n, B::less_equal, 1); }},
    {"HardSigmoid",
     [](NodeReader& n) { apply(n, U::hard_sigmoid, n.real("alpha", 0.2F), n.real("beta", 0.5F)); }},
    {"HardSwish", [](NodeReader& n) { apply(n, U::hard_swish, 1.0F / 6, 0.5F); }},
    {"IsInf", is_inf},
    {"IsNaN", [](NodeReader& n) { n.gives(binary(B::not_equal, n.input(0), n.input(0))); }},
    {"LeakyRelu", [](NodeReader& n) { apply(n, U::leaky_relu, n.real("alpha", 0.01F)); }},
    {"Less", plain<B::less>},
    {"LessOrEqual", plain<B::less_equal>},
    {"Log", plain<U::log>},
    {"Log1p", plain<U::log1p>},
    {"Max", [](NodeReader& n) { n.gives(fold_inputs(n, B::max)); }},
    {"Mean", [](NodeReader& n) { n.gives(fold_inputs(n, B::add) / n.input_count()); }},
    {"Min", [](NodeReader& n) { n.gives(fold_inputs(n, B::min)); }},
    {"Mish", plain<U::mish>},
    {"Mod", [](NodeReader& n) { apply(n, n.flag("fmod") ? B::fmod : B::mod); }},
    {"Mul", plain<B::mul>},
    {"Neg", plain<U::neg>},
    {"Not", plain<U::bit_not>},
    {"Or", plain<B::bit_or>},
    {"PRelu", plain<B::prelu>, 7},
    {"Pow", [](NodeReader& n) { n.becomes(ops::Power{}, 2); }},
    {"Reciprocal", plain<U::reciprocal>},
    {"Relu", plain<U::relu>},
    {"Round", plain<U::round_even>},
    {"Selu", selu, 6},
    {"Shrink", shrink},
    {"Sigmoid", plain<U::sigmoid>},
    {"Sign", plain<U::sign>},
    {"Sin", plain<U::sin>},
    {"Sinh", plain<U::sinh>},
    {"Softplus", plain<U::softplus>},
    {"Softsign", [](NodeReader& n) { n.gives(n.input(0) / (unary(U::abs, n.input(0)) + 1)); }},
    {"Sqrt", plain<U::sqrt>},
    {"Sub", plain<B::sub>},
    {"Sum", [](NodeReader& n) { n.gives(fold_inputs(n, B::add)); }},
    {"SwiGLU", [](NodeReader& n) { n.gives(swish(n) * n.input(1)); }},
    {"Swish", [](NodeReader& n) { n.gives(swish(n)); }},
    {"Tan", plain<U::tan>},
    {"Tanh", plain<U::tanh>},
    {"ThresholdedRelu", thresholded_relu},
    {"Where", [](NodeReader& n) { n.becomes(ops::Where{}, 3); }},
    {"Xor", plain<B::bit_xor>},
};

}  // namespace

Rules elementwise_rules() { return selected_rules<"onnx", kElementwiseRules>(); }

}  // namespace wrenlite::formats::onnx

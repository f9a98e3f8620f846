#include "passes/matcher.h"

#include <cmath>

#include "ops/elementwise/elementwise.h"

namespace wrenlite::passes {
namespace {

using dnn::BinaryFunction;

// No formula that is looked for nests deeper, and the limit keeps long chains linear.
constexpr int kMaxProductDepth = 4;

}  // namespace

bool is_about(double value, double exact) {
  return std::fabs(value - exact) <= 2e-6 * std::fabs(exact);
}

const Node* Matcher::producer(ValueId value) const {
  const int index = uses_.producer(value);
  return index >= 0 ? &graph_.nodes[index] : nullptr;
}

const Node* Matcher::only_reader(ValueId value) const {
  const int index = uses_.only_reader(value);
  return index >= 0 ? &graph_.nodes[index] : nullptr;
}

std::optional<double> Matcher::scalar(ValueId value) const {
  const Tensor constant = graph_.constant(value);
  if (!constant || constant.dtype() != DType::f32 || constant.size() != 1) return std::nullopt;
  return constant.elements<float>()[0];
}

const Node* Matcher::unary(ValueId value, dnn::UnaryFunction function) const {
  const Node* node = producer(value);
  const auto* op = node != nullptr ? node->op.as<ops::Unary>() : nullptr;
  return op != nullptr && op->activation.function == function ? node : nullptr;
}

const Node* Matcher::binary(ValueId value, BinaryFunction function) const {
  const Node* node = producer(value);
  const auto* op = node != nullptr ? node->op.as<ops::Binary>() : nullptr;
  return op != nullptr && op->function == function ? node : nullptr;
}

Product Matcher::product(ValueId value) const {
  Product result;
  multiply(result, value, kMaxProductDepth);
  return result;
}

void Matcher::multiply(Product& product, ValueId value, int depth) const {
  if (const auto constant = scalar(value)) {
    product.coefficient *= *constant;
    return;
  }
  std::vector<ValueId> parts;
  if (depth == 0) {
    // Taken as it is.
  } else if (const Node* mul = binary(value, BinaryFunction::mul)) {
    parts = mul->inputs;
  } else if (const Node* square = unary(value, dnn::UnaryFunction::square)) {
    parts.assign(2, square->inputs[0]);
  } else if (const Node* pow = binary(value, BinaryFunction::pow);
             pow && scalar(pow->inputs[1]) == 3) {
    parts.assign(3, pow->inputs[0]);
  } else if (const Node* div = binary(value, BinaryFunction::div); div && scalar(div->inputs[1])) {
    product.coefficient /= *scalar(div->inputs[1]);
    parts = {div->inputs[0]};
  }
  if (parts.empty()) product.factors.push_back(value);
  for (const ValueId part : parts) multiply(product, part, depth - 1);
}

bool Matcher::is_monomial(ValueId value, double coefficient, ValueId x, size_t power) const {
  const Product found = product(value);
  return is_about(found.coefficient, coefficient) && found.factors == std::vector(power, x);
}

Offset Matcher::offset(ValueId value) const {
  if (const Node* add = binary(value, BinaryFunction::add)) {
    if (const auto constant = scalar(add->inputs[1])) return {add->inputs[0], *constant};
    if (const auto constant = scalar(add->inputs[0])) return {add->inputs[1], *constant};
  }
  return {value, 0};
}

}  // namespace wrenlite::passes

#pragma once

#include <optional>
#include <vector>

#include "dnn/core/elementwise.h"
#include "graph/graph.h"

namespace wrenlite::passes {

/// A value as coefficient * factors[0] * factors[1] * ...
struct Product {
  double coefficient = 1;
  std::vector<ValueId> factors;
};

/// A value as x + constant.
struct Offset {
  ValueId x = kNoValue;
  double constant = 0;
};

/// Whether a constant in a model is `exact`, as nearly as exporters write it.
bool is_about(double value, double exact);

/// Reads formulas out of a graph, whatever the order and grouping of their terms. The
/// nodes may be rewritten while it lives, if they keep their outputs and places.
class Matcher {
 public:
  explicit Matcher(const Graph& graph) : graph_(graph), uses_(graph) {}

  const Node* producer(ValueId value) const;
  /// Null unless `value` is there, and an `Op` makes it.
  template <class Op>
  const Node* producer(ValueId value) const {
    const Node* node = value == kNoValue ? nullptr : producer(value);
    return node != nullptr && node->op.as<Op>() ? node : nullptr;
  }
  /// The node that reads `value`, if it is read just once and is no output.
  const Node* only_reader(ValueId value) const;
  bool has_one_reader(ValueId value) const { return uses_.only_reader(value) >= 0; }
  /// The value of a float32 constant with one element.
  std::optional<double> scalar(ValueId value) const;
  /// The node that makes `value` by this function, or null.
  const Node* unary(ValueId value, dnn::UnaryFunction function) const;
  const Node* binary(ValueId value, dnn::BinaryFunction function) const;

  /// Looks through multiplications, small powers and divisions by scalars.
  Product product(ValueId value) const;
  /// Whether `value` is about coefficient * x^power.
  bool is_monomial(ValueId value, double coefficient, ValueId x, size_t power) const;
  Offset offset(ValueId value) const;

 private:
  void multiply(Product& product, ValueId value, int depth) const;

  const Graph& graph_;
  Uses uses_;
};

}  // namespace wrenlite::passes

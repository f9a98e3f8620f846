#pragma once

#include "graph/builder.h"

/// Reverse-mode differentiation. It adds nodes to the builder that holds the values, and needs no
/// types, so the result suits any input shapes. An operator that has no gradient is refused by name
/// when that graph is planned.
namespace wrenlite {

/// The gradient of the sum of y's elements with respect to each of `xs`, which are float inputs,
/// constants or intermediate values.
std::vector<Var> gradients(Var y, const std::vector<Var>& xs);

/// The gradients of `xs`, given those of `ys`. An absent gradient, given or returned, is zero.
std::vector<Var> backpropagate(Builder& builder, const std::vector<Var>& ys,
                               const std::vector<Var>& y_gradients, const std::vector<Var>& xs);

/// `value` in every element of a tensor of x's type.
Var filled_like(Var x, double value);

}  // namespace wrenlite

#pragma once

#include "dnn/core/recurrent.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// An RNN, GRU or LSTM layer. The inputs of all steps have been multiplied by their weights
/// already, in one ordinary MatMul.
/// Inputs: see dnn::RecurrentInput. Gives every step's state, the last state, the last cell state.
struct Recurrent {
  static constexpr std::string_view name = "Recurrent";
  dnn::CellSpec spec;
  /// Whether time runs backwards.
  bool reverse = false;
  /// Whether a second direction runs the other way. Every step's state is then
  /// {steps, batch, 2, hidden}.
  bool bidirectional = false;

  bool operator==(const Recurrent&) const = default;
  static FloatRoles float_roles() { return {Flow::multiplies, 0b1110111, FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops

#include "ops/layers/recurrent.h"

#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/layers/matmul.h"

namespace wrenlite::formats::mge {
namespace {

UnaryFunction function_of(fb::RnnActivation activation) {
  switch (activation) {
    case fb::RnnActivation::none: return UnaryFunction::identity;
    case fb::RnnActivation::relu: return UnaryFunction::relu;
    case fb::RnnActivation::tanh: return UnaryFunction::tanh;
  }
  refuse("the activation", activation);
}

Var project(Var x, Var weights) {
  return x.builder().add(ops::MatMul{.transpose_b = true}, {x, weights});
}

/// A cell's inputs are x, its weights and its bias, then the same three for the state.
Var cell_gates(const Lowering& op) {
  const Var from_input = project(op.input(0), op.input(1)) + op.input(2);
  return from_input + (project(op.input(3), op.input(4)) + op.input(5));
}

void rnn_cell(Lowering& op) {
  op.emit(unary(function_of(op.param<fb::RnnCell>().activation()), cell_gates(op)));
}

void lstm_cell(Lowering& op) {
  enum Gate { kInput, kForget, kCandidate, kOutput, kGates };
  const std::vector<Var> gates = op.builder().add(ops::Split{1}, {cell_gates(op)}, kGates);
  const auto opening = [&](Gate gate) { return unary(UnaryFunction::sigmoid, gates[gate]); };
  const Var kept = opening(kForget) * op.input(6);
  const Var cell = kept + opening(kInput) * unary(UnaryFunction::tanh, gates[kCandidate]);
  op.emit(opening(kOutput) * unary(UnaryFunction::tanh, cell));
  op.emit(cell);
  op.skip_outputs(1);
}

/// Hands out the parts of the one tensor that holds all weights of all layers.
class FlatWeights {
 public:
  FlatWeights(Var all, dnn::Cell cell, int64_t hidden)
      : rest_(reshape(all, {-1})), cell_(cell), rows_(gate_count(cell) * hidden) {}

  /// The next matrix, with a row for each gate and hidden unit.
  Var next(Var columns) {
    Builder& builder = rest_.builder();
    const Var size = columns * static_cast<double>(rows_);
    const Var part = builder.add(ops::Slice{}, {rest_, position_, position_ + size});
    position_ = position_ + size;
    Var gates = reshape(part, {gate_count(cell_), -1});
    // MegEngine's order is input, forget, candidate, output.
    if (cell_ == dnn::Cell::lstm) gates = gather(gates, ints(builder, {0, 3, 1, 2}), 0);
    return reshape(gates, concat({ints(builder, {rows_}), columns}, 0));
  }

  Var next(int64_t columns) { return next(ints(rest_.builder(), {columns})); }

  /// The input's extents are not needed, and so the weights can be cut up once, at load time.
  Var input_size(int64_t directions, int64_t other_columns) const {
    return (shape_of(rest_) / static_cast<double>(rows_) - other_columns) / directions;
  }

 private:
  Var rest_;
  Var position_ = ints(rest_.builder(), {0});
  dnn::Cell cell_;
  int64_t rows_;
};

/// The inputs are x {steps, batch, features}, each kind of state {layers * directions, batch,
/// hidden}, and the weights: for each layer and direction, two matrices and two optional biases.
template <class Param>
void stack_layers(Lowering& op, const dnn::CellSpec& spec) {
  constexpr uint32_t kMaxLayers = 256;
  const auto& p = op.param<Param>();
  require(p.layers() >= 1 && p.layers() <= kMaxLayers, "it must have 1 to {} layers", kMaxLayers);
  const int64_t hidden = p.hidden_size();
  const int64_t directions = p.bidirectional() ? 2 : 1;
  const size_t kinds = spec.cell == dnn::Cell::lstm ? 2 : 1;
  FlatWeights weights(op.input(1 + kinds), spec.cell, hidden);
  const int64_t later_inputs = (p.layers() - 1) * directions * hidden;
  Var features = weights.input_size(
      directions, directions * (later_inputs + p.layers() * (hidden + (p.bias() ? 2 : 0))));

  Var x = op.input(0);
  std::vector<std::vector<Var>> last_states(kinds);
  for (int64_t layer = 0; layer < p.layers(); ++layer) {
    std::vector<Var> input_weights;
    std::vector<Var> hidden_weights;
    std::vector<Var> biases;
    for (int64_t direction = 0; direction < directions; ++direction) {
      input_weights.push_back(weights.next(features));
      hidden_weights.push_back(weights.next(hidden));
      if (!p.bias()) continue;
      const Var bias = weights.next(1);
      biases.push_back(reshape(bias + weights.next(1), {-1}));
    }
    std::vector<Var> inputs(dnn::kInitialHidden + kinds);
    inputs[dnn::kProjected] = project(x, concat(input_weights, 0));
    if (p.bias()) inputs[dnn::kProjected] = inputs[dnn::kProjected] + concat(biases, 0);
    inputs[dnn::kHiddenWeights] = concat(hidden_weights, 0);
    for (size_t i = 0; i < kinds; ++i) {
      const Var own = slice(op.input(1 + i), 0, layer * directions, (layer + 1) * directions);
      inputs[dnn::kInitialHidden + i] = p.bidirectional() ? own : squeeze(own, {0});
    }
    const std::vector<Var> results = op.builder().add(
        ops::Recurrent{.spec = spec, .bidirectional = p.bidirectional()}, inputs, 1 + kinds);
    for (size_t i = 0; i < kinds; ++i) {
      last_states[i].push_back(p.bidirectional() ? results[1 + i] : unsqueeze(results[1 + i], {0}));
    }
    x = results[0];
    if (p.bidirectional()) {
      x = op.builder().add(ops::Reshape{.zero_copies = true},
                           {x, ints(op.builder(), {0, 0, 2 * hidden})});
    }
    features = ints(op.builder(), {directions * hidden});
  }
  op.emit(x);
  for (const std::vector<Var>& states : last_states) op.emit(concat(states, 0));
  op.skip_outputs(1);
}

void rnn(Lowering& op) {
  stack_layers<fb::Rnn>(op, {.candidate = {function_of(op.param<fb::Rnn>().activation())}});
}

void lstm(Lowering& op) {
  require_supported(op.param<fb::Lstm>().projection_size() == 0, "projections are not supported");
  stack_layers<fb::Lstm>(op, {dnn::Cell::lstm});
}

constexpr Rule kRecurrentRules[] = {
    {"LSTMCellForward", lstm_cell},
    {"LSTMForward", lstm},
    {"RNNCellForward", rnn_cell},
    {"RNNForward", rnn},
};

}  // namespace

Rules recurrent_rules() { return selected_rules<"mge", kRecurrentRules>(); }

}  // namespace wrenlite::formats::mge

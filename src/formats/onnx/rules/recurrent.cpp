#include "ops/layers/recurrent.h"
#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/layers/matmul.h"

namespace wrenlite::formats::onnx {
namespace {

using dnn::Cell;

enum Input { kX, kWeights, kHiddenWeights, kBiases, kLengths, kHidden, kCellState, kPeepholes };

/// Hands out the activations in the order they are listed, and their parameters to those that have
/// any.
class ActivationList {
 public:
  explicit ActivationList(NodeReader& n)
      : names_(n.texts("activations")),
        parameters_{n.reals("activation_alpha"), n.reals("activation_beta")} {}

  void take(Activation& activation) {
    if (names_.empty()) return;
    require(next_name_ < names_.size(), "{} activations are too few", names_.size());
    activation = named_activation(names_[next_name_++], [&](int which, float fallback) {
      size_t& next = next_parameter_[which];
      return next < parameters_[which].size() ? parameters_[which][next++] : fallback;
    });
  }

 private:
  proto::Names names_;
  std::array<std::vector<float>, 2> parameters_;
  size_t next_name_ = 0;
  std::array<size_t, 2> next_parameter_{};
};

dnn::CellSpec read_cell(NodeReader& n, Cell cell, ActivationList& activations) {
  dnn::CellSpec spec{.cell = cell, .clip = n.real("clip", 0)};
  if (cell != Cell::rnn) activations.take(spec.gate);
  activations.take(spec.candidate);
  if (cell == Cell::gru) spec.reset_after_product = n.flag("linear_before_reset");
  if (cell == Cell::lstm) {
    activations.take(spec.output);
    spec.coupled = n.flag("input_forget");
  }
  return spec;
}

/// The outputs of one direction, time first. Weights are taken apart here, so that this is done
/// once.
std::vector<Var> lower_direction(NodeReader& n, const ops::Recurrent& op, int64_t direction,
                                 bool batch_first) {
  const auto part = [&](Var all, int64_t index, int64_t axis = 0) {
    return all ? gather(all, scalar(n, index), axis) : Var();
  };
  const auto own = [&](Input input, int64_t axis = 0) {
    const bool exists = input <= kHidden || op.spec.cell == Cell::lstm;
    return part(exists ? n.optional_input(input) : Var(), direction, axis);
  };
  const Var x = batch_first ? transpose(n.input(kX), {1, 0, 2}) : n.input(kX);
  const Var biases = own(kBiases) ? reshape(own(kBiases), {2, -1}) : Var();
  const Var projected =
      n.builder().add(ops::MatMul{.transpose_b = true}, {x, own(kWeights), part(biases, 0)});
  const int64_t state_axis = batch_first ? 1 : 0;
  return n.builder().add(
      op,
      {projected, own(kHiddenWeights), part(biases, 1), n.optional_input(kLengths),
       own(kHidden, state_axis), own(kCellState, state_axis), own(kPeepholes)},
      3);
}

void recurrent(NodeReader& n, Cell cell) {
  enum class Direction { forward, reverse, both };
  const Direction direction =
      n.choice("direction", Direction::forward, {"forward", "reverse", "bidirectional"});
  const bool batch_first = n.flag("layout");
  n.disregard("hidden_size");  // The weights' shapes say the same.
  ActivationList activations(n);

  std::array<std::vector<Var>, 3> parts;
  for (int64_t d = 0; d < (direction == Direction::both ? 2 : 1); ++d) {
    const ops::Recurrent op{read_cell(n, cell, activations),
                            d == 1 || direction == Direction::reverse};
    const std::vector<Var> results = lower_direction(n, op, d, batch_first);
    for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(unsqueeze(results[i], {-3}));
  }
  for (size_t i = 0; i < (cell == Cell::lstm ? 3 : 2); ++i) {
    const Var y = concat(parts[i], -3);
    n.gives(batch_first ? transpose(y, i == 0 ? Dims{2, 0, 1, 3} : Dims{1, 0, 2}) : y);
  }
}

constexpr Rule kRecurrentRules[] = {
    {"GRU", [](NodeReader& n) { recurrent(n, Cell::gru); }, 7},
    {"LSTM", [](NodeReader& n) { recurrent(n, Cell::lstm); }, 7},
    {"RNN", [](NodeReader& n) { recurrent(n, Cell::rnn); }, 7},
};

}  // namespace

Rules recurrent_rules() { return selected_rules<"onnx", kRecurrentRules>(); }

}  // namespace wrenlite::formats::onnx

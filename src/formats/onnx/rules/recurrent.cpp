#include "ops/layers/recurrent.h"
#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/layers/matmul.h"
#include "ops/quantized/integer_product.h"
#include "ops/quantized/quantize.h"

namespace wrenlite::formats::onnx {
namespace {

using dnn::Cell;

enum Input {
  kX,
  kWeights,
  kHiddenWeights,
  kBiases,
  kLengths,
  kHidden,
  kCellState,
  kPeepholes,
  // DynamicQuantizeLSTM has these too, and its weights are transposed.
  kWeightScales,
  kWeightZeroPoints,
  kHiddenScales,
  kHiddenZeroPoints
};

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

/// The outputs of this direction, or of both if `op` has two: time first, with an axis for the
/// directions. Weights are taken apart here, so that this is done once.
std::vector<Var> lower_directions(NodeReader& n, const ops::Recurrent& op, int64_t direction,
                                  bool batch_first, bool is_quantized) {
  Builder& builder = n.builder();
  const auto input = [&](Input index) {
    return index <= kHidden || op.spec.cell == Cell::lstm ? n.optional_input(index) : Var();
  };
  const auto part = [&](Var all, int64_t index) { return gather(all, scalar(n, index), 0); };
  // The directions' weights, one after the other.
  const auto joined = [&](Var all, int64_t axis = 0) {
    if (!all) return Var();
    const Var own = part(all, direction);
    return op.bidirectional ? concat({own, part(all, direction + 1)}, axis) : own;
  };
  // A direction has one for its inputs, and one for its state.
  const auto bias = [&](int64_t half) {
    if (!input(kBiases)) return Var();
    return joined(gather(reshape_keeping(input(kBiases), {0, 2, -1}), scalar(n, half), 1));
  };
  // A direction may have one scale or zero point for all its columns.
  const auto of_columns = [&](Input index) {
    const Var columns = slice(shape_of(n.input(kWeights)), 0, 2, 3);
    return joined(expand_to(reshape_keeping(n.input(index), {0, -1}), columns));
  };
  const auto time_first = [&](Var x) { return batch_first ? transpose(x, {1, 0, 2}) : x; };
  const auto state = [&](Input index) {
    if (!input(index)) return Var();
    const Var all = time_first(input(index));
    return op.bidirectional ? all : part(all, direction);
  };

  const Var x = time_first(n.input(kX));
  std::vector<Var> inputs = {{},
                             {},
                             bias(1),
                             input(kLengths),
                             state(kHidden),
                             state(kCellState),
                             joined(input(kPeepholes))};
  if (is_quantized) {
    const std::vector<Var> bytes = builder.add(ops::DynamicQuantize{}, {x}, 3);
    const Var sums = builder.add(ops::IntegerMatMul{}, {bytes[0], joined(n.input(kWeights), 1),
                                                        bytes[2], of_columns(kWeightZeroPoints)});
    const Var projected = cast(sums, DType::f32) * (bytes[1] * of_columns(kWeightScales));
    inputs[dnn::kProjected] = input(kBiases) ? projected + bias(0) : projected;
    inputs[dnn::kHiddenWeights] = transpose(joined(n.input(kHiddenWeights), 1), {1, 0});
    inputs.push_back(cast(of_columns(kHiddenZeroPoints), DType::i32));
    inputs.push_back(of_columns(kHiddenScales));
  } else {
    inputs[dnn::kProjected] =
        builder.add(ops::MatMul{.transpose_b = true}, {x, joined(n.input(kWeights)), bias(0)});
    inputs[dnn::kHiddenWeights] = joined(n.input(kHiddenWeights));
  }
  std::vector<Var> results = builder.add(op, inputs, 3);
  if (op.bidirectional) {
    results[0] = transpose(results[0], {0, 2, 1, 3});
  } else {
    for (Var& result : results) result = unsqueeze(result, {-3});
  }
  return results;
}

void recurrent(NodeReader& n, Cell cell, bool is_quantized = false) {
  enum class Direction { forward, reverse, both };
  const Direction direction =
      n.choice("direction", Direction::forward, {"forward", "reverse", "bidirectional"});
  const bool batch_first = n.flag("layout");
  n.disregard("hidden_size");  // The weights' shapes say the same.
  ActivationList activations(n);

  const dnn::CellSpec first = read_cell(n, cell, activations);
  const dnn::CellSpec second =
      direction == Direction::both ? read_cell(n, cell, activations) : first;
  const bool is_shared = direction == Direction::both && first == second;
  std::vector<Var> results = lower_directions(
      n, {first, direction == Direction::reverse, is_shared}, 0, batch_first, is_quantized);
  if (direction == Direction::both && !is_shared) {
    const std::vector<Var> backward =
        lower_directions(n, {second, true}, 1, batch_first, is_quantized);
    for (size_t i = 0; i < results.size(); ++i) results[i] = concat({results[i], backward[i]}, -3);
  }
  for (size_t i = 0; i < (cell == Cell::lstm ? 3 : 2); ++i) {
    const Var y = results[i];
    n.gives(batch_first ? transpose(y, i == 0 ? Dims{2, 0, 1, 3} : Dims{1, 0, 2}) : y);
  }
}

constexpr Rule kRecurrentRules[] = {
    {"GRU", [](NodeReader& n) { recurrent(n, Cell::gru); }, 7},
    {"LSTM", [](NodeReader& n) { recurrent(n, Cell::lstm); }, 7},
    {"RNN", [](NodeReader& n) { recurrent(n, Cell::rnn); }, 7},
};

constexpr Rule kMicrosoftRecurrentRules[] = {
    {"DynamicQuantizeLSTM", [](NodeReader& n) { recurrent(n, Cell::lstm, true); }},
};

}  // namespace

Rules recurrent_rules() { return selected_rules<"onnx", kRecurrentRules>(); }
Rules microsoft_recurrent_rules() { return selected_rules<"onnx", kMicrosoftRecurrentRules>(); }

}  // namespace wrenlite::formats::onnx

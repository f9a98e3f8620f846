#pragma once

#include "dnn/core/elementwise.h"
#include "dnn/core/error.h"
#include "dnn/core/tensor.h"

namespace wrenlite::dnn {

/// The gates lie side by side: input, output, forget and candidate for an LSTM; update, reset and
/// candidate for a GRU. The equations are ONNX's.
enum class Cell : uint8_t { rnn, gru, lstm };

constexpr int64_t gate_count(Cell cell) {
  return cell == Cell::lstm ? 4 : cell == Cell::gru ? 3 : 1;
}

struct CellSpec {
  Cell cell = Cell::rnn;
  /// Not used by Cell::rnn.
  Activation gate{UnaryFunction::sigmoid};
  Activation candidate{UnaryFunction::tanh};
  /// What an LSTM applies to its cell state.
  Activation output{UnaryFunction::tanh};
  /// If positive, the bound on the magnitude of what the gates and the candidate are given.
  float clip = 0;
  /// Whether a GRU's reset gate scales the product with the weights, not the state that enters it.
  bool reset_after_product = false;
  /// Whether an LSTM uses 1 - its input gate in place of its forget gate: ONNX's input_forget.
  bool coupled = false;

  bool operator==(const CellSpec&) const = default;
};

/// The operands of a recurrent layer. All but the first two may be absent. With two directions, the
/// second's gates, weights, bias and peepholes follow the first's, and states are {2, batch,
/// hidden}.
enum RecurrentInput {
  kProjected,      ///< {steps, batch, gates * hidden}: the inputs times their weights, plus a bias
  kHiddenWeights,  ///< {gates * hidden, hidden}
  kHiddenBias,     ///< {gates * hidden}
  kLengths,        ///< int64 {batch}. Later steps leave the state alone and give zeros.
  kInitialHidden,  ///< {batch, hidden}
  kInitialCell,    ///< {batch, hidden}
  kPeepholes,      ///< {3 * hidden}, for an LSTM's input, output and forget gates
  kZeroPoints,     ///< int32 {gates * hidden}. Weights of 8 bits need this and the next.
  kWeightScales,   ///< {gates * hidden}
};

/// Frame: RecurrentInput -> every step's state {steps, batch, directions, hidden}, the last state
/// or null, the last cell state or null. All dense float32.
///
/// An LSTM's weights may be int8 or uint8. Each step then multiplies them by the states rounded to
/// uint8, in the encoding that just covers one direction's whole batch and 0.
struct RecurrentProblem {
  CellSpec spec;
  bool reverse = false;
  /// The second runs the other way.
  int64_t directions = 1;
  int64_t steps = 0;
  int64_t batch = 1;
  int64_t hidden = 1;
  /// Set if the weights are the same in every call, so that they can be packed ahead.
  Tensor constant_weights;
  DType weight_type = DType::f32;

  bool is_quantized() const { return weight_type != DType::f32; }
  /// The columns of one direction's gates.
  int64_t width() const { return gate_count(spec.cell) * hidden; }
  /// The time of a direction's step number `step`.
  int64_t time_of(int64_t direction, int64_t step) const {
    return reverse != (direction == 1) ? steps - 1 - step : step;
  }
  /// The steps that a sequence has, given the operand kLengths or null.
  int64_t length_of(const int64_t* lengths, int64_t row) const {
    const int64_t length = lengths != nullptr ? lengths[row] : steps;
    require(length >= 0 && length <= steps, "a sequence of {} steps cannot have the length {}",
            steps, length);
    return length;
  }
};

}  // namespace wrenlite::dnn

#include "dnn/core/recurrent.h"

#include <algorithm>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {
namespace {

/// One direction of one sequence of the batch, by ONNX's equations.
class Sequence {
 public:
  /// Arrays of `hidden` doubles in scratch memory.
  static constexpr int64_t kArrays = 4;

  Sequence(const RecurrentProblem& problem, const Frame& frame, int64_t direction, int64_t row)
      : p_(problem),
        frame_(frame),
        direction_(direction),
        row_(row),
        n_(problem.hidden),
        hidden_(reinterpret_cast<double*>(frame.scratch)),
        cell_(hidden_ + n_),
        next_(cell_ + n_),
        reset_hidden_(next_ + n_) {}

  void run() {
    const int64_t length = p_.length_of(frame_.in<int64_t>(kLengths), row_);
    const int64_t state = (direction_ * p_.batch + row_) * n_;
    for (int64_t j = 0; j < n_; ++j) {
      hidden_[j] = value_or_zero(kInitialHidden, state + j);
      cell_[j] = value_or_zero(kInitialCell, state + j);
    }
    for (int64_t i = 0; i < p_.steps; ++i) {
      checkpoint();
      const int64_t time = p_.time_of(direction_, i);
      const int64_t first = ((time * p_.batch + row_) * p_.directions + direction_) * n_;
      if (time < length) advance(frame_.in<float>(kProjected) + first * gate_count(p_.spec.cell));
      for (int64_t j = 0; j < n_; ++j)
        frame_.out<float>(0)[first + j] = time < length ? hidden_[j] : 0;
    }
    if (frame_.outputs[1] != nullptr) std::copy_n(hidden_, n_, frame_.out<float>(1) + state);
    if (frame_.outputs[2] != nullptr) std::copy_n(cell_, n_, frame_.out<float>(2) + state);
  }

 private:
  double value_or_zero(RecurrentInput input, int64_t index) const {
    return frame_.inputs[input] != nullptr ? frame_.in<float>(input)[index] : 0;
  }

  /// One column of state * weights + bias.
  double product(const double* state, int64_t column) const {
    column += direction_ * p_.width();
    const float* weights = frame_.in<float>(kHiddenWeights) + column * n_;
    double sum = value_or_zero(kHiddenBias, column);
    for (int64_t k = 0; k < n_; ++k) sum += state[k] * weights[k];
    return sum;
  }

  double clipped(const Activation& function, double x) const {
    const double bound = p_.spec.clip;
    return formula::activate(function, bound > 0 ? std::clamp(x, -bound, bound) : x);
  }

  /// The gate in this column, with an LSTM's peephole onto `cell`.
  double gate(const float* x, int64_t column, double cell = 0) const {
    const bool peeps = p_.spec.cell == Cell::lstm && frame_.inputs[kPeepholes] != nullptr;
    const double peephole =
        peeps ? frame_.in<float>(kPeepholes)[direction_ * 3 * n_ + column] * cell : 0;
    return clipped(p_.spec.gate, x[column] + product(hidden_, column) + peephole);
  }

  double next_of_gru(const float* x, int64_t j) const {
    const int64_t column = 2 * n_ + j;
    const double recurrence = p_.spec.reset_after_product
                                  ? gate(x, n_ + j) * product(hidden_, column)
                                  : product(reset_hidden_, column);
    const double update = gate(x, j);
    return (1 - update) * clipped(p_.spec.candidate, x[column] + recurrence) + update * hidden_[j];
  }

  double next_of_lstm(const float* x, int64_t j) {
    const double input = gate(x, j, cell_[j]);
    const double forget = p_.spec.coupled ? 1 - input : gate(x, 2 * n_ + j, cell_[j]);
    cell_[j] = forget * cell_[j] + input * candidate(x, 3 * n_ + j);
    return gate(x, n_ + j, cell_[j]) * formula::activate(p_.spec.output, cell_[j]);
  }

  double candidate(const float* x, int64_t column) const {
    return clipped(p_.spec.candidate, x[column] + product(hidden_, column));
  }

  void advance(const float* x) {
    if (p_.spec.cell == Cell::gru && !p_.spec.reset_after_product) {
      for (int64_t j = 0; j < n_; ++j) reset_hidden_[j] = gate(x, n_ + j) * hidden_[j];
    }
    for (int64_t j = 0; j < n_; ++j) {
      switch (p_.spec.cell) {
        case Cell::rnn: next_[j] = candidate(x, j); break;
        case Cell::gru: next_[j] = next_of_gru(x, j); break;
        case Cell::lstm: next_[j] = next_of_lstm(x, j); break;
      }
    }
    std::swap(hidden_, next_);
  }

  const RecurrentProblem& p_;
  const Frame& frame_;
  int64_t direction_;
  int64_t row_;
  int64_t n_;
  double* hidden_;
  double* cell_;
  double* next_;
  /// A GRU's state times its reset gate.
  double* reset_hidden_;
};

}  // namespace

Kernel ReferenceKernels::recurrent(const RecurrentProblem& p, int) const {
  require_selected<"operator", "Recurrent">();
  const auto run = [p](const Frame& frame) {
    for (int64_t i = 0; i < p.directions * p.batch; ++i)
      Sequence(p, frame, i / p.batch, i % p.batch).run();
  };
  return {.run = run, .scratch_bytes = Sequence::kArrays * p.hidden * element_bytes(DType::f64)};
}

}  // namespace wrenlite::dnn

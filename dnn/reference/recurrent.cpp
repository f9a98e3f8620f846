#include "dnn/core/recurrent.h"

#include <algorithm>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"
#include "dnn/reference/rounding.h"

namespace wrenlite::dnn {
namespace {

/// One direction of one sequence of the batch, by ONNX's equations.
class Sequence {
 public:
  /// Arrays of `hidden` doubles in scratch memory, which hold all that lasts from step to step.
  static constexpr int64_t kArrays = 4;

  Sequence(const RecurrentProblem& problem, const Frame& frame, int64_t direction, int64_t row)
      : p_(problem),
        frame_(frame),
        direction_(direction),
        row_(row),
        n_(problem.hidden),
        hidden_(reinterpret_cast<double*>(frame.scratch) + row * kArrays * n_),
        cell_(hidden_ + n_),
        next_(cell_ + n_),
        reset_hidden_(next_ + n_) {}

  std::span<const double> state() const { return {hidden_, hidden_ + n_}; }

  void start() {
    for (int64_t j = 0; j < n_; ++j) {
      hidden_[j] = value_or_zero(kInitialHidden, state_offset() + j);
      cell_[j] = value_or_zero(kInitialCell, state_offset() + j);
    }
  }

  /// `encoding` is that of the state, for weights of 8 bits.
  void step(int64_t time, const Encoding& encoding) {
    checkpoint();
    encoding_ = encoding;
    const bool is_running = time < p_.length_of(frame_.in<int64_t>(kLengths), row_);
    const int64_t first = ((time * p_.batch + row_) * p_.directions + direction_) * n_;
    if (is_running) advance(frame_.in<float>(kProjected) + first * gate_count(p_.spec.cell));
    for (int64_t j = 0; j < n_; ++j) frame_.out<float>(0)[first + j] = is_running ? hidden_[j] : 0;
  }

  void finish() const {
    if (auto* last = frame_.out<float>(1)) std::copy_n(hidden_, n_, last + state_offset());
    if (auto* last = frame_.out<float>(2)) std::copy_n(cell_, n_, last + state_offset());
  }

 private:
  int64_t state_offset() const { return (direction_ * p_.batch + row_) * n_; }

  double value_or_zero(RecurrentInput input, int64_t index) const {
    return frame_.inputs[input] != nullptr ? frame_.in<float>(input)[index] : 0;
  }

  /// One column of state * weights + bias.
  double product(const double* state, int64_t column) const {
    column += direction_ * p_.width();
    double sum = value_or_zero(kHiddenBias, column);
    if (p_.is_quantized()) return sum + quantized_product(state, column);
    const float* weights = frame_.in<float>(kHiddenWeights) + column * n_;
    for (int64_t k = 0; k < n_; ++k) sum += state[k] * weights[k];
    return sum;
  }

  double quantized_product(const double* state, int64_t column) const {
    const auto rounding = Rounding::saturating(DType::u8, encoding_.zero_point, Ties::to_even);
    const double zero_point = frame_.in<int32_t>(kZeroPoints)[column];
    double sum = 0;
    for (int64_t k = 0; k < n_; ++k) {
      sum += whole_steps(rounding, static_cast<float>(state[k]) / encoding_.scale) *
             (byte_at(p_.weight_type, frame_.inputs[kHiddenWeights], column * n_ + k) - zero_point);
    }
    return sum * encoding_.scale * frame_.in<float>(kWeightScales)[column];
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
    std::copy_n(next_, n_, hidden_);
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
  Encoding encoding_;
};

}  // namespace

Kernel ReferenceKernels::recurrent(const RecurrentProblem& p, int) const {
  require_selected<"operator", "Recurrent">();
  const auto run = [p](const Frame& frame) {
    for (int64_t direction = 0; direction < p.directions; ++direction) {
      const auto sequence = [&](int64_t row) { return Sequence(p, frame, direction, row); };
      for (int64_t row = 0; row < p.batch; ++row) sequence(row).start();
      for (int64_t step = 0; step < p.steps; ++step) {
        float lowest = 0;
        float highest = 0;
        for (int64_t row = 0; row < p.batch && p.is_quantized(); ++row) {
          for (const double x : sequence(row).state()) {
            lowest = formula::minimum(lowest, static_cast<float>(x));
            highest = formula::maximum(highest, static_cast<float>(x));
          }
        }
        for (int64_t row = 0; row < p.batch; ++row)
          sequence(row).step(p.time_of(direction, step), encoding_of_range(lowest, highest));
      }
      for (int64_t row = 0; row < p.batch; ++row) sequence(row).finish();
    }
  };
  return {.run = run,
          .scratch_bytes = checked_mul(p.batch * p.hidden, Sequence::kArrays * sizeof(double))};
}

}  // namespace wrenlite::dnn

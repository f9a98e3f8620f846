#include "dnn/core/recurrent.h"

#include <algorithm>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/core/tensor_storage.h"
#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Steps through time, with the table's kernels for the products and the gates' functions.
class RecurrentDriver {
 public:
  RecurrentDriver(const RecurrentProblem& problem, const Kernels& kernels, int threads)
      : p_(problem), width_(gate_count(p_.spec.cell) * p_.hidden) {
    const CellSpec& spec = p_.spec;
    const int64_t gated = width_ - p_.hidden;
    const bool is_split = spec.cell == Cell::gru && !spec.reset_after_product;
    product_ = bind_product(kernels, threads, 0, is_split ? gated : width_);
    if (is_split) candidate_product_ = bind_product(kernels, threads, gated, p_.hidden);
    if (gated > 0) gates_ = bind_function(kernels, spec.gate, gated);
    candidate_ = bind_function(kernels, spec.candidate, p_.hidden);
    if (spec.cell != Cell::lstm) return;
    output_gate_ = bind_function(kernels, spec.gate, p_.hidden);
    output_ = kernels.unary({spec.output, columns(p_.hidden), columns(p_.hidden)});
  }

  int64_t scratch_bytes() const {
    return product_scratch() + p_.batch * (width_ + 3 * p_.hidden) * element_bytes(DType::f32);
  }

  void run(const Frame& frame) const {
    const int64_t size = p_.batch * p_.hidden;
    auto* memory = reinterpret_cast<float*>(frame.scratch + product_scratch());
    TimeStep step{frame, memory, memory + size, memory + 2 * size, memory + 3 * size};
    copy_or_clear(frame.in<float>(kInitialHidden), size, step.hidden);
    copy_or_clear(frame.in<float>(kInitialCell), size, step.cell);
    const int64_t* lengths = frame.in<int64_t>(kLengths);
    for (int64_t b = 0; lengths != nullptr && b < p_.batch; ++b) {
      require(lengths[b] >= 0 && lengths[b] <= p_.steps,
              "a sequence of {} steps cannot have the length {}", p_.steps, lengths[b]);
    }

    for (int64_t i = 0; i < p_.steps; ++i) {
      checkpoint();
      step.time = p_.reverse ? p_.steps - 1 - i : i;
      step.projected = frame.in<float>(kProjected) + step.time * p_.batch * width_;
      switch (p_.spec.cell) {
        case Cell::rnn: advance_rnn(step); break;
        case Cell::gru: advance_gru(step); break;
        case Cell::lstm: advance_lstm(step); break;
      }
      for (int64_t b = 0; b < p_.batch; ++b) {
        copy_or_clear(step.is_active(b) ? step.hidden + b * p_.hidden : nullptr, p_.hidden,
                      frame.out<float>(0) + step.time * size + b * p_.hidden);
      }
    }
    if (frame.outputs[1] != nullptr) std::copy_n(step.hidden, size, frame.out<float>(1));
    if (frame.outputs[2] != nullptr) std::copy_n(step.cell, size, frame.out<float>(2));
  }

 private:
  struct TimeStep {
    const Frame& frame;
    float* hidden;
    float* cell;
    float* spare;
    float* gates;
    const float* projected = nullptr;
    int64_t time = 0;

    bool is_active(int64_t row) const {
      return frame.inputs[kLengths] == nullptr || time < frame.in<int64_t>(kLengths)[row];
    }
  };

  static void copy_or_clear(const float* source, int64_t size, float* target) {
    source != nullptr ? std::copy_n(source, size, target) : std::fill_n(target, size, 0);
  }

  int64_t product_scratch() const {
    return round_up(std::max(product_.scratch_bytes, candidate_product_.scratch_bytes),
                    kBufferAlignment);
  }

  /// The layout of `count` adjacent columns of the gates.
  Layout columns(int64_t count) const { return {{DType::f32, {p_.batch, count}}, {width_, 1}}; }

  Kernel bind_product(const Kernels& kernels, int threads, int64_t first, int64_t count) const {
    Tensor weights = p_.constant_weights;
    if (weights && count < width_) {
      weights = TensorStorage::share(Tensor::copy_of(
          {{DType::f32, {count, p_.hidden}}, &weights.elements<float>()[first * p_.hidden]}));
    }
    return kernels.matmul({.a = Layout::dense({DType::f32, {p_.batch, p_.hidden}}),
                           .b = {{DType::f32, {p_.hidden, count}}, {1, p_.hidden}},
                           .y = columns(count),
                           .residual = columns(count),
                           .constant_b = weights},
                          threads);
  }

  Kernel bind_function(const Kernels& kernels, const Activation& function, int64_t count) const {
    Kernel kernel = kernels.unary({function, columns(count), columns(count)});
    const float bound = p_.spec.clip;
    if (bound <= 0) return kernel;
    Kernel clip =
        kernels.unary({{UnaryFunction::clip, -bound, bound}, columns(count), columns(count)});
    return {[clip = std::move(clip), kernel = std::move(kernel)](const Frame& frame) {
      clip.run(frame);
      kernel.run(frame);
    }};
  }

  /// The gates from column `first` on become state * weights + bias, plus the inputs if asked.
  void multiply(const Kernel& kernel, const TimeStep& step, const float* state, int64_t first,
                bool adds_inputs) const {
    const float* bias = step.frame.in<float>(kHiddenBias);
    const std::array<const void*, 4> inputs = {
        state, step.frame.in<float>(kHiddenWeights) + first * p_.hidden,
        bias != nullptr ? bias + first : nullptr, adds_inputs ? step.projected + first : nullptr};
    void* output = step.gates + first;
    kernel.run({inputs.data(), &output, step.frame.scratch, step.frame.pool});
  }

  /// Applies a function in place, from gate number `gate` on.
  void apply(const Kernel& kernel, const TimeStep& step, int gate) const {
    void* first = step.gates + gate * p_.hidden;
    kernel.run({&first, &first, nullptr, step.frame.pool});
  }

  /// Calls visit(index in the state, index in the first gate, index in the row) for active rows.
  template <class Visit>
  void for_each_unit(const TimeStep& step, const Visit& visit) const {
    for (int64_t b = 0, hidden = p_.hidden; b < p_.batch; ++b) {
      if (!step.is_active(b)) continue;
      for (int64_t j = 0, row = b * width_; j < hidden; ++j) visit(b * hidden + j, row + j, j);
    }
  }

  void advance_rnn(const TimeStep& step) const {
    multiply(product_, step, step.hidden, 0, true);
    apply(candidate_, step, 0);
    for_each_unit(step, [&](int64_t s, int64_t g, int64_t) { step.hidden[s] = step.gates[g]; });
  }

  void advance_gru(const TimeStep& step) const {
    const int64_t n = p_.hidden;
    float* update = step.gates;
    float* reset = update + n;
    float* candidate = reset + n;
    if (p_.spec.reset_after_product) {
      multiply(product_, step, step.hidden, 0, false);
      for_each_unit(step, [&](int64_t, int64_t g, int64_t) {
        update[g] += step.projected[g];
        reset[g] += step.projected[g + n];
      });
      apply(gates_, step, 0);
      for_each_unit(step, [&](int64_t, int64_t g, int64_t) {
        candidate[g] = step.projected[g + 2 * n] + reset[g] * candidate[g];
      });
    } else {
      multiply(product_, step, step.hidden, 0, true);
      apply(gates_, step, 0);
      std::copy_n(step.hidden, p_.batch * n, step.spare);
      for_each_unit(step, [&](int64_t s, int64_t g, int64_t) { step.spare[s] *= reset[g]; });
      multiply(candidate_product_, step, step.spare, 2 * n, true);
    }
    apply(candidate_, step, 2);
    for_each_unit(step, [&](int64_t s, int64_t g, int64_t) {
      step.hidden[s] = (1 - update[g]) * candidate[g] + update[g] * step.hidden[s];
    });
  }

  void advance_lstm(const TimeStep& step) const {
    const int64_t n = p_.hidden;
    float* input = step.gates;
    float* output = input + n;
    float* forget = output + n;
    float* candidate = forget + n;
    const float* peepholes = step.frame.in<float>(kPeepholes);
    multiply(product_, step, step.hidden, 0, true);
    if (peepholes != nullptr) {
      for_each_unit(step, [&](int64_t s, int64_t g, int64_t j) {
        input[g] += peepholes[j] * step.cell[s];
        forget[g] += peepholes[2 * n + j] * step.cell[s];
        step.spare[s] = output[g];  // Saved, as its peephole needs the new cell state.
      });
    }
    apply(gates_, step, 0);
    apply(candidate_, step, 3);
    for_each_unit(step, [&, coupled = p_.spec.coupled](int64_t s, int64_t g, int64_t) {
      step.cell[s] = (coupled ? 1 - input[g] : forget[g]) * step.cell[s] + input[g] * candidate[g];
      candidate[g] = step.cell[s];
    });
    if (peepholes != nullptr) {
      for_each_unit(step, [&](int64_t s, int64_t g, int64_t j) {
        output[g] = step.spare[s] + peepholes[n + j] * step.cell[s];
      });
      apply(output_gate_, step, 1);
    }
    apply(output_, step, 3);
    for_each_unit(
        step, [&](int64_t s, int64_t g, int64_t) { step.hidden[s] = output[g] * candidate[g]; });
  }

  RecurrentProblem p_;
  int64_t width_;
  Kernel product_;
  Kernel candidate_product_;
  Kernel gates_;
  Kernel candidate_;
  Kernel output_gate_;
  Kernel output_;
};

}  // namespace

Kernel TunedKernels::recurrent(const RecurrentProblem& problem, int threads) const {
  require_selected<"operator", "Recurrent">();
  const auto driver = std::make_shared<const RecurrentDriver>(problem, *this, threads);
  return {[driver](const Frame& frame) { driver->run(frame); }, "recurrent",
          driver->scratch_bytes()};
}

}  // namespace wrenlite::dnn::cpu

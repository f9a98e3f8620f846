#pragma once

#include <atomic>

#include "runtime/model.h"
#include "runtime/state.h"

namespace wrenlite {

/// A model some of whose outputs stay inside it, and become inputs of its next run. It has the
/// weights of another model, and does one thing at a time: a second call meanwhile is an Error.
class Stream {
 public:
  struct Tie {
    size_t input = 0;
    size_t output = 0;
    /// Without elements it is zeros, and without a value at all, zeros of the declared type.
    std::optional<TensorView> initial;
  };

  Stream(const Model& source, std::span<const Tie> ties);
  /// Goes on from the same states.
  std::shared_ptr<Stream> clone();

  /// Its graph has all the source's ports. The tied ones have a Port::state.
  const std::shared_ptr<Model>& model() const { return model_; }

  /// As Model::run(), for the ports that are not tied. If it fails, the run can be repeated.
  void run(std::span<const TensorView> inputs, OutputChoice outputs, OutputMemory memory,
           const RunLimits& limits = {}, StepObserver* observer = nullptr);

  /// Gives all states their initial values again.
  void reset();
  /// `memory` is given the index of the tie.
  void read(size_t tie, OutputMemory memory);
  void write(size_t tie, const TensorView& value);

 private:
  class Turn;

  struct Initial {
    TensorType type;
    /// Null for zeros.
    Tensor elements;
  };

  explicit Stream(std::shared_ptr<Model> model) : model_(std::move(model)) {}
  const Port& input_of(size_t tie) const;

  std::shared_ptr<Model> model_;
  std::vector<Initial> initial_;
  std::vector<State> states_;
  std::atomic<bool> is_busy_ = false;
  // Kept from run to run.
  std::vector<TensorView> all_inputs_;
  std::vector<size_t> all_outputs_;
};

}  // namespace wrenlite

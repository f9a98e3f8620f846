#pragma once

#include <optional>
#include <vector>

#include "dnn/core/kernels.h"

namespace wrenlite {

/// Frames hold at least this many pointers, so that kernels can test optional operands for null.
inline constexpr size_t kMinFrameInputs = 8;
inline constexpr size_t kMinFrameOutputs = 4;

/// The operands of a node whose types are known and verified. It only points at them.
class NodeOperands {
 public:
  struct Input {
    const Layout* layout = nullptr;  ///< null if the input is absent
    const Tensor* constant = nullptr;
  };
  /// Null for a dynamic output.
  using Output = const Layout*;

  NodeOperands(PooledVector<Input> inputs, PooledVector<Output> outputs)
      : inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  bool has_input(size_t index) const {
    return index < inputs_.size() && inputs_[index].layout != nullptr;
  }
  bool is_dynamic_output(size_t index) const { return outputs_[index] == nullptr; }
  const Layout& input(size_t index) const { return *inputs_[index].layout; }
  const Layout& output(size_t index) const { return *outputs_[index]; }

  /// Null unless the input is a constant. Every input whose value infer() asked for is one.
  Tensor constant(size_t index) const {
    return has_input(index) && inputs_[index].constant != nullptr ? *inputs_[index].constant
                                                                  : Tensor();
  }
  std::vector<int64_t> ints(size_t index) const { return constant(index).to_ints(); }
  Dims dims(size_t index) const { return constant(index).to_dims(); }

  void replace_output(size_t index, const Layout& layout) { outputs_[index] = &layout; }

  /// False if the outputs are all empty; such a node is never bound.
  bool has_work() const;

  /// Whether a convolution must sum its terms as they are; see passes::Exactness.
  bool needs_direct_sums = true;

 protected:
  PooledVector<Input> inputs_;
  PooledVector<Output> outputs_;
};

/// What an operator prepares its kernel from. The frame will hold the node's operands, in order.
class BindContext : public NodeOperands {
 public:
  BindContext(NodeOperands operands, const dnn::Kernels& kernels, int threads,
              std::shared_ptr<void>* state = nullptr)
      : NodeOperands(std::move(operands)), kernels_(kernels), threads_(threads), state_(state) {}

  const dnn::Kernels& kernels() const { return kernels_; }
  int threads() const { return threads_; }

  /// A random operator's generator. It is made from `arguments` once per session, so that its
  /// numbers go on where they left off when the node is planned again.
  template <class State, class... Arguments>
  std::shared_ptr<State> state(const Arguments&... arguments) const {
    if (state_ == nullptr) return std::make_shared<State>(arguments...);
    if (!*state_) *state_ = std::make_shared<State>(arguments...);
    return std::static_pointer_cast<State>(*state_);
  }

 private:
  const dnn::Kernels& kernels_;
  int threads_;
  std::shared_ptr<void>* state_;
};

inline bool NodeOperands::has_work() const {
  for (const Output& output : outputs_) {
    if (output == nullptr || !output->shape.contains(0)) return true;
  }
  return false;
}

}  // namespace wrenlite

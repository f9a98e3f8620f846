#include "runtime/stream.h"

#include <algorithm>

#include "runtime/check_inputs.h"
#include "runtime/device_options.h"

namespace wrenlite {
namespace {

std::shared_ptr<const Graph> with_states(const Graph& source, std::span<const Stream::Tie> ties) {
  auto graph = std::make_shared<Graph>(source);
  const auto claim = [](std::vector<Port>& ports, std::string_view kind, size_t index,
                        size_t state) -> Port& {
    require(index < ports.size(), "there is no {} {}: the model has {}", kind, index, ports.size());
    require(!ports[index].state, "{} '{}' is tied twice", kind, ports[index].name);
    ports[index].state = state;
    return ports[index];
  };
  for (size_t state = 0; state < ties.size(); ++state) {
    const Port& input = claim(graph->inputs, "input", ties[state].input, state);
    const Port& output = claim(graph->outputs, "output", ties[state].output, state);
    const auto& [taken, given] = std::pair(input.declared.dtype, output.declared.dtype);
    if (taken && given) {
      require(taken == given, "output '{}' is {}, but input '{}' is {}", output.name, *given,
              input.name, *taken);
    }
  }
  return graph;
}

bool is_all_zeros(const TensorView& value) {
  const auto* bytes = static_cast<const uint8_t*>(value.data);
  return bytes == nullptr || std::all_of(bytes, bytes + value.type.bytes(), std::logical_not());
}

/// Counters, positions and flags stay on the host, where planning can read them.
dnn::Device* device_for_state(DType dtype, const SessionOptions& options) {
  const bool may_give_shapes =
      dtype == DType::i64 || dtype == DType::i32 || dtype == DType::boolean;
  return options.device && !may_give_shapes ? &options.device->device : nullptr;
}

}  // namespace

/// Keeps other calls out. What is allocated meanwhile counts against the model's limit.
class Stream::Turn {
 public:
  explicit Turn(Stream& stream) : is_busy_(stream.is_busy_), scope_(stream.model_->budget().get()) {
    require(!is_busy_.exchange(true), "the stream is in use by another call");
  }
  ~Turn() { is_busy_ = false; }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::atomic<bool>& is_busy_;
  Budget::Scope scope_;
};

Stream::Stream(const Model& source, std::span<const Tie> ties)
    : model_(source.clone(with_states(*source.graph(), ties))) {
  for (size_t tie = 0; tie < ties.size(); ++tie) {
    const Port& port = input_of(tie);
    const std::optional<TensorType> declared = port.declared.complete();
    require(ties[tie].initial || declared,
            "input '{}' needs an initial value, because the model leaves its type or shape open",
            port.name);
    const TensorView value = ties[tie].initial ? *ties[tie].initial : TensorView{*declared};
    check_input(port, value);
    initial_.push_back({value.type, is_all_zeros(value) ? Tensor() : Tensor::copy_of(value)});
    states_.emplace_back(device_for_state(value.type.dtype, model_->options()));
  }
  reset();
}

std::shared_ptr<Stream> Stream::clone() {
  const Turn turn(*this);
  std::shared_ptr<Stream> copy(new Stream(model_->clone()));
  const Turn its_turn(*copy);
  copy->initial_ = initial_;
  for (const State& state : states_) copy->states_.emplace_back(state.device()).assign(state);
  return copy;
}

void Stream::run(std::span<const TensorView> inputs, OutputChoice outputs, OutputMemory memory,
                 const RunLimits& limits, StepObserver* observer) {
  const Turn turn(*this);
  const Graph& graph = *model_->graph();
  const size_t untied = graph.inputs.size() - states_.size();
  require(inputs.size() == untied, "the stream has {} inputs, not {}", untied, inputs.size());
  all_inputs_.clear();
  for (auto given = inputs.begin(); const Port& port : graph.inputs)
    all_inputs_.push_back(port.state ? TensorView() : *given++);
  all_outputs_.assign(outputs.begin(), outputs.end());
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    if (graph.outputs[i].state) all_outputs_.push_back(i);
  }
  model_->run(all_inputs_, all_outputs_, memory, limits, observer, states_);
}

void Stream::reset() {
  const Turn turn(*this);
  for (size_t i = 0; i < states_.size(); ++i) {
    const auto& [type, elements] = initial_[i];
    states_[i].assign({type, elements ? elements.data() : nullptr});
  }
}

void Stream::read(size_t tie, OutputMemory memory) {
  const Turn turn(*this);
  input_of(tie);
  const State& state = states_[tie];
  void* const to = memory(tie, state.type());
  if (state.view().data != nullptr) return state.copy_to(to);
  // Putting the axes in order needs aligned memory.
  const Tensor dense(state.type());
  state.copy_to(dense.data());
  std::copy_n(static_cast<const std::byte*>(dense.data()), state.type().bytes(),
              static_cast<std::byte*>(to));
}

void Stream::write(size_t tie, const TensorView& value) {
  const Turn turn(*this);
  check_input(input_of(tie), value);
  states_[tie].assign(value);
}

const Port& Stream::input_of(size_t tie) const {
  const std::vector<Port>& inputs = model_->graph()->inputs;
  const auto found = std::ranges::find(inputs, std::optional(tie), &Port::state);
  require(found != inputs.end(), "there is no state {}: the stream has {}", tie, states_.size());
  return *found;
}

}  // namespace wrenlite

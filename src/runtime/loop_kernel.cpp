#include "runtime/loop_kernel.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "graph/builder.h"
#include "graph/specialize.h"
#include "passes/hoist_invariants.h"
#include "runtime/recorder.h"

namespace wrenlite {
namespace {

using ops::Loop;

/// What a body's output is taken to be if there is no pass and nothing can be inferred.
TensorType declared_type(const Port& port) {
  TensorType type{port.declared.dtype.value_or(DType::f32), port.declared.shape.value_or(Shape())};
  for (int64_t& extent : type.shape) extent = std::max<int64_t>(extent, 0);
  return type;
}

/// Runs the body as a stage, so that it is planned again if its state changes shape. Once a pass
/// leaves all shapes as they were, the following ones only point that plan at their memory.
class LoopRunner {
 public:
  LoopRunner(const Loop& loop, const NodeOperands& operands, const Stage::Run& run, int depth)
      : options_(run.options),
        random_states_(run.random_states),
        share_(run.cache),
        states_(loop.state_count) {
    // The loop's own operands lie in the session's arena.
    options_.arena = std::make_shared<Arena>(options_.arena->sibling());
    // Among a device's steps, a whole loop is one step on the CPU.
    options_.device = nullptr;
    has_limit_ = operands.has_input(Loop::kLimit);
    if (operands.has_input(Loop::kCondition)) first_condition_ = operands.input(Loop::kCondition);
    for (size_t i = 0; i < operands.output_count(); ++i) {
      KernelOutput output{i};
      if (!operands.is_dynamic_output(i)) output.planned = operands.output(i);
      if (i < states_.size()) {
        state_outputs_.push_back(output);
      } else {
        recorders_.push_back(
            make_recorder(loop.records[i - states_.size()], output, *options_.kernels));
      }
    }
    prepare_stages(take_inputs(*loop.body, operands), depth);
  }

  void run(const dnn::Frame& frame) {
    const int64_t limit = has_limit_ ? *frame.in<int64_t>(Loop::kLimit) : INT64_MAX;
    bool goes_on = !first_condition_ ||
                   ops::condition_holds({*first_condition_, frame.inputs[Loop::kCondition]});
    for (size_t i = 0; i < arguments_.size(); ++i) {
      inputs_[1 + i] = {arguments_[i].type, frame.inputs[arguments_[i].index]};
    }
    for (size_t i = 0; i < states_.size(); ++i) states_[i].borrow(inputs_[1 + i]);
    types_ = types_without_passes_;
    Plan* steady_plan = nullptr;
    std::optional<PlanCache::Pin> steady_pin;
    int64_t used_before_body = 0;
    for (counter_ = 0; goes_on && counter_ < limit; ++counter_) {
      checkpoint();
      if (counter_ == 0) {
        if (prologue_) run_prologue();
        used_before_body = share_.cache().run_bytes();
      }
      if (steady_plan != nullptr) {
        repeat_pass(*steady_plan, frame);
      } else {
        share_.cache().rewind_run(used_before_body);
        if (run_pass(frame)) steady_plan = body_->repeatable_plan(varying_inputs(), steady_pin);
      }
      if (has_condition_) goes_on = ops::condition_holds({types_.back(), outputs_.back()});
    }
    finish(frame);
    share_.use(held_bytes());
  }

 private:
  /// An input of the node that the body reads.
  struct Argument {
    size_t index;
    TensorType type;
  };

  size_t varying_inputs() const { return 1 + states_.size(); }

  /// Without the plans of its stages, which count for themselves.
  int64_t held_bytes() const {
    int64_t bytes = graph_bytes_ + options_.arena->size();
    for (const State& state : states_) bytes += state.held_bytes();
    for (const Arena& value : hoisted_) bytes += value.size();
    for (const auto& recorder : recorders_) bytes += recorder->held_bytes();
    return bytes;
  }

  /// Returns the body with its constant inputs built in, so that they are folded and packed, and
  /// with the condition as its last output.
  Graph take_inputs(const Graph& body, const NodeOperands& operands) {
    Builder builder;
    std::vector<Var> inputs = {builder.input("counter")};
    inputs_.push_back({{DType::i64, {}}, &counter_});
    for (size_t i = Loop::kFirstState; i < operands.input_count(); ++i) {
      if (inputs.size() >= varying_inputs() && operands.constant(i)) {
        inputs.push_back(builder.constant(operands.constant(i)));
        continue;
      }
      inputs.push_back(builder.input(body.inputs[inputs.size()].name));
      arguments_.push_back({i, operands.input(i)});
      inputs_.push_back({operands.input(i)});
    }
    const std::vector<Var> outputs = builder.inline_graph(body, inputs);
    for (size_t i = 1; i <= outputs.size(); ++i) {
      const Port& port = body.outputs[i % outputs.size()];
      builder.output(port.name, outputs[i % outputs.size()]);
      types_without_passes_.push_back(declared_type(port));
    }
    return builder.finish();
  }

  /// Replaces the body with its specialisation if that holds for every pass.
  void specialize_if_steady(Graph& body) {
    std::vector<TensorView> inputs = inputs_;
    inputs[0].data = nullptr;
    Specialization first_pass;
    try {
      first_pass = specialize(body, inputs, *options_.kernels, {.is_for_plan = true});
    } catch (const Error&) {
      return;  // The first pass fails in the same way, if there is one.
    }
    bool is_steady = !first_pass.later;
    for (size_t i = 0; i < first_pass.output_types.size(); ++i) {
      const std::optional<TensorType>& type = first_pass.output_types[i];
      if (type) types_without_passes_[i] = *type;
      if (i < states_.size()) is_steady = is_steady && type == inputs[1 + i].type;
    }
    if (is_steady) body = std::move(first_pass.now);
  }

  void prepare_stages(Graph body, int depth) {
    specialize_if_steady(body);
    const Tensor condition = body.constant(body.outputs.back().value);
    if (condition) ops::verify_condition(condition.type());
    has_condition_ = !condition || !ops::condition_holds(condition.view());
    if (!has_condition_) body.outputs.pop_back();
    if (options_.optimize) {
      Graph prologue = passes::hoist_invariants(body, varying_inputs());
      graph_bytes_ = share_.cache().bytes_of(prologue);
      hoisted_.resize(prologue.outputs.size());
      if (!hoisted_.empty())
        prologue_.emplace(std::make_shared<const Graph>(std::move(prologue)), depth);
    }
    for (size_t i = 0; i < states_.size(); ++i)
      body.inputs[1 + i].state = body.outputs[i].state = i;
    inputs_.resize(body.inputs.size());
    outputs_.resize(body.outputs.size());
    graph_bytes_ += share_.cache().bytes_of(body);
    share_.resize(graph_bytes_);
    body_.emplace(std::make_shared<const Graph>(std::move(body)), depth);
  }

  void run_prologue() {
    const size_t first_hoisted = inputs_.size() - hoisted_.size();
    const auto place = [&](size_t index, const TensorType& type) {
      void* memory = hoisted_[index].reserve(type.bytes());
      inputs_[first_hoisted + index] = {type, memory};
      return memory;
    };
    Stage::Run run{options_, random_states_, share_.cache(), place};
    prologue_->run(std::span(inputs_).first(first_hoisted).subspan(varying_inputs()), run);
  }

  /// Returns whether the states have kept their types.
  bool run_pass(const dnn::Frame& frame) {
    const auto place = [&](size_t index, const TensorType& type) {
      types_[index] = type;
      if (has_condition_ && index + 1 == outputs_.size()) ops::verify_condition(type);
      return outputs_[index] = place_output(frame, index);
    };
    Stage::Run run{options_, random_states_, share_.cache(), place, states_};
    body_->run(inputs_, run);

    bool is_steady = true;
    for (size_t i = 0; i < states_.size(); ++i) {
      TensorType& state = inputs_[1 + i].type;
      ops::verify_next_state(i, state, states_[i].type());
      is_steady = is_steady && state == states_[i].type();
      state = states_[i].type();
    }
    return is_steady;
  }

  void repeat_pass(Plan& plan, const dnn::Frame& frame) {
    for (size_t i = 0; i < states_.size(); ++i) {
      std::tie(inputs_[1 + i].data, outputs_[i]) =
          states_[i].memory_for_repeat(plan.updates_in_place(i));
    }
    for (size_t i = states_.size(); i < outputs_.size(); ++i) outputs_[i] = place_output(frame, i);
    plan.attach(inputs_, outputs_, options_.arena->reserve(plan.arena_bytes()));
    plan.run(*frame.pool);
    for (size_t i = 0; i < states_.size(); ++i)
      states_[i].advance(inputs_[1 + i].type, plan.updates_in_place(i));
  }

  void* place_output(const dnn::Frame& frame, size_t index) {
    if (index - states_.size() == recorders_.size()) return &condition_;
    return recorders_[index - states_.size()]->place_for(frame, counter_, types_[index]);
  }

  void finish(const dnn::Frame& frame) {
    for (size_t i = 0; i < states_.size(); ++i)
      states_[i].copy_to(state_outputs_[i].open(frame, states_[i].type()));
    for (size_t i = 0; i < recorders_.size(); ++i) {
      recorders_[i]->finish(frame, counter_, types_[states_.size() + i]);
    }
  }

  SessionOptions options_;
  RandomStates& random_states_;
  PlanCache::Share share_;
  int64_t graph_bytes_ = 0;
  bool has_limit_ = false;
  std::optional<TensorType> first_condition_;
  /// False if the body's condition always holds; the body then has no output for it.
  bool has_condition_ = true;
  std::vector<Argument> arguments_;
  std::vector<State> states_;
  std::vector<KernelOutput> state_outputs_;
  std::vector<std::unique_ptr<Recorder>> recorders_;
  std::vector<TensorType> types_without_passes_;
  std::optional<Stage> prologue_;
  std::optional<Stage> body_;
  std::vector<Arena> hoisted_;

  /// The body's inputs: the counter, the states, the fixed ones, the hoisted ones.
  std::vector<TensorView> inputs_;
  /// The body's outputs: the states, the recorded ones, the condition.
  std::vector<void*> outputs_;
  std::vector<TensorType> types_;
  int64_t counter_ = 0;
  /// Room for one element of any type.
  alignas(int64_t) std::array<std::byte, sizeof(int64_t)> condition_{};
};

}  // namespace

dnn::Kernel bind_loop(const Loop& loop, const NodeOperands& operands, const Stage::Run& run,
                      int depth) {
  // Scan is the only other operator that becomes a loop.
  if constexpr (!is_selected("operator", "Scan")) require_selected<"operator", "Loop">();
  const auto runner = std::make_shared<LoopRunner>(loop, operands, run, depth);
  return {[runner](const dnn::Frame& frame) { runner->run(frame); }, "loop"};
}

}  // namespace wrenlite

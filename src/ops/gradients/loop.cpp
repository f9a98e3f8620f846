// The forward loop runs again and keeps each pass's state. A second loop then goes through the
// passes in reverse, computing each once more and carrying the gradients as its state.

#include "ops/control/control_flow.h"
#include "ops/control/scan.h"
#include "ops/gradients/rules.h"
#include "ops/indexing/gather.h"

namespace wrenlite::ops {
namespace {

/// Each pass's counter, then its states.
std::vector<Var> record_history(const Loop& op, const ForwardStep& step) {
  LoopBuilder loop(step.builder);
  loop.limit(step.inputs[Loop::kLimit]);
  loop.start_if(step.inputs[Loop::kCondition]);
  std::vector<Var> inputs = {loop.counter()};
  for (size_t i = Loop::kFirstState; i < step.inputs.size(); ++i) {
    inputs.push_back(inputs.size() <= op.state_count ? loop.state(step.inputs[i])
                                                     : loop.fixed(step.inputs[i]));
  }
  const std::vector<Var> outputs = loop.body().inline_graph(*op.body, inputs);
  loop.repeat_while(outputs[0]);
  for (int64_t i = 1; i <= op.state_count; ++i) loop.assign(inputs[i], outputs[i]);
  for (int64_t i = 0; i <= op.state_count; ++i) loop.record(inputs[i], Record::all);
  return loop.finish().records;
}

class ReverseLoop {
 public:
  ReverseLoop(const Loop& op, const ForwardStep& step)
      : op_(op), step_(step), body_(*op.body), uses_(body_), loop_(step.builder) {}

  Gradients build() {
    add_inputs(record_history(op_, step_));
    find_targets();
    const std::vector<Var> outputs = loop_.body().inline_graph(body_, inputs_);
    std::vector<Var> xs;
    for (const Target& target : targets_) {
      xs.push_back(target.slicer ? outputs[target.slice_output] : inputs_[target.input]);
    }
    std::vector<Var> seeds = output_gradients();
    seeds.resize(outputs.size());
    const std::vector<Var> found = backpropagate(loop_.body(), outputs, seeds, xs);
    for (size_t i = 0; i < targets_.size(); ++i) {
      collect(targets_[i], found[i] ? found[i] : filled_like(xs[i], 0));
    }
    loop_.record(inputs_[0], Record::all);
    return results(loop_.finish());
  }

 private:
  /// An input of the body whose gradient is needed.
  struct Target {
    size_t input = 0;
    /// Set if the body reads it only through this Gather by the counter. The slices' gradients are
    /// then stacked; adding each to the whole would take time quadratic in the passes.
    const Gather* slicer = nullptr;
    size_t slice_output = 0;
    /// Otherwise the gradient is this state of the reverse loop.
    Var carried;
  };

  static size_t outer_index(size_t body_input) { return body_input - 1 + Loop::kFirstState; }
  bool is_state(size_t body_input) const { return body_input <= op_.state_count; }

  void add_inputs(const std::vector<Var>& history) {
    const Var passes = squeeze(shape_of(history[0]), {0});
    loop_.limit(passes);
    const Var pass = loop_.fixed(passes - 1) - loop_.counter();
    inputs_ = {pass};
    for (size_t i = 1; i < body_.inputs.size(); ++i) {
      inputs_.push_back(is_state(i) ? gather(loop_.fixed(history[i]), pass, 0)
                                    : loop_.fixed(step_.inputs[outer_index(i)]));
    }
  }

  void find_targets() {
    for (size_t i = 1; i < inputs_.size(); ++i) {
      const Var outside = step_.inputs[outer_index(i)];
      if (is_state(i) ? !is_float(outside.dtype()) : !step_.wanted[outer_index(i)]) continue;
      Target& target = targets_.emplace_back(Target{i});
      const int reader = is_state(i) ? -1 : uses_.only_reader(body_.inputs[i].value);
      const Node* node = reader < 0 ? nullptr : &body_.nodes[reader];
      if (node && node->op.as<Gather>() && node->input(1) == body_.inputs[0].value) {
        target.slicer = node->op.as<Gather>();
        target.slice_output = body_.outputs.size();
        body_.outputs.push_back({"", node->outputs[0]});
      } else {
        const Var given = is_state(i) ? step_.gradients[i - 1] : Var();
        target.carried = loop_.state(given ? given : filled_like(outside, 0));
      }
    }
  }

  /// One per output of the forward body.
  std::vector<Var> output_gradients() {
    std::vector<Var> seeds(1 + op_.state_count);
    for (const Target& target : targets_) {
      if (is_state(target.input)) seeds[target.input] = target.carried;
    }
    for (const Record record : op_.records) {
      const Var given = step_.gradients[seeds.size() - 1];
      Var seed = given ? loop_.fixed(given) : Var();
      if (seed && record == Record::all) seed = gather(seed, inputs_[0], 0);
      if (seed && record == Record::last) {
        seed = only_where(
            binary(BinaryFunction::equal, loop_.counter(), scalar_like(loop_.counter(), 0)), seed);
      }
      seeds.push_back(seed);
    }
    return seeds;
  }

  void collect(const Target& target, Var gradient) {
    if (target.slicer) return loop_.record(gradient, Record::all);
    loop_.assign(target.carried, is_state(target.input) ? gradient : target.carried + gradient);
  }

  Gradients results(const LoopBuilder::Results& found) const {
    Gradients gradients(step_.inputs.size());
    size_t state = 0;
    size_t record = 0;
    for (const Target& target : targets_) {
      const size_t index = outer_index(target.input);
      gradients[index] = target.slicer ? unsliced(*target.slicer, step_.inputs[index],
                                                  found.records.back(), found.records[record++])
                                       : found.states[state++];
    }
    return gradients;
  }

  /// The gradient of x, given the stacked gradients of its slices at `positions`.
  Var unsliced(const Gather& slicer, Var x, Var positions, Var stack) const {
    const Var g = step_.builder.add(MoveFirstAxis{slicer.axis}, {stack});
    return gradients_by_definition({step_.builder, {x, positions}, {}, {g}, {true, false}},
                                   [&](const std::vector<Var>& inputs) {
                                     return gather(inputs[0], inputs[1], slicer.axis);
                                   })[0];
  }

  const Loop& op_;
  const ForwardStep& step_;
  /// The forward body, which gains the slices as outputs.
  Graph body_;
  Uses uses_;
  LoopBuilder loop_;
  /// The forward body's inputs, in the reverse loop.
  std::vector<Var> inputs_;
  std::vector<Target> targets_;
};

}  // namespace

std::optional<Gradients> loop_rule(const Operator& op, const ForwardStep& step) {
  const auto* loop = op.as<Loop>();
  if (loop == nullptr) return {};
  return ReverseLoop(*loop, step).build();
}

}  // namespace wrenlite::ops

#include "ops/control/control_flow.h"

#include <algorithm>

#include "dnn/core/budget.h"
#include "ops/control/if.h"

namespace wrenlite {
namespace {

Subgraph trace(Branch branch, size_t input_count) {
  Builder builder;
  std::vector<Var> inputs(input_count);
  for (Var& input : inputs) input = builder.input("");
  for (const Var result : branch(inputs)) builder.output("", result);
  return builder.finish_shared();
}

}  // namespace

Var LoopBuilder::fixed(Var value) {
  return fixed_.emplace_back(Input{value, body_.input("")}).inside;
}

Var LoopBuilder::state(Var first) {
  const Var inside = body_.input("");
  return states_.emplace_back(Input{first, inside, inside}).inside;
}

void LoopBuilder::assign(Var state, Var next) {
  checkpoint();
  const auto found = std::find_if(states_.begin(), states_.end(), [&](const Input& input) {
    return input.inside.id() == state.id();
  });
  require(found != states_.end() && &state.builder() == &body_,
          "only a state of this loop can be assigned to");
  found->next = next;
}

void LoopBuilder::record(Var value, Record what) {
  recorded_.push_back(value);
  records_.push_back(what);
}

LoopBuilder::Results LoopBuilder::finish() {
  require(limit_ || condition_, "a loop needs a limit or a condition to end");
  body_.output("condition", condition_ ? condition_ : body_.constant(Tensor::scalar(true)));
  for (const Input& state : states_) body_.output("state", state.next);
  for (const Var value : recorded_) body_.output("record", value);

  Graph body = body_.finish();
  body.inputs.resize(1);
  std::vector<Var> inputs = {limit_, first_condition_};
  for (const auto* group : {&states_, &fixed_}) {
    for (const Input& input : *group) {
      inputs.push_back(input.outside);
      body.inputs.push_back({"", input.inside.id()});
    }
  }
  const ops::Loop loop{std::make_shared<const Graph>(std::move(body)), std::ssize(states_),
                       records_};
  const std::vector<Var> outputs = outer_.add(loop, inputs, states_.size() + records_.size());
  const auto first_record = outputs.begin() + loop.state_count;
  return {{outputs.begin(), first_record}, {first_record, outputs.end()}};
}

std::vector<Var> if_else(Var condition, const std::vector<Var>& inputs, Branch then_branch,
                         Branch else_branch) {
  const ops::If choice{trace(then_branch, inputs.size()), trace(else_branch, inputs.size())};
  const size_t results = choice.then_branch->outputs.size();
  require(choice.else_branch->outputs.size() == results, "the branches give {} and {} results",
          results, choice.else_branch->outputs.size());
  std::vector<Var> arguments = {condition};
  arguments.insert(arguments.end(), inputs.begin(), inputs.end());
  return condition.builder().add(choice, arguments, results);
}

}  // namespace wrenlite

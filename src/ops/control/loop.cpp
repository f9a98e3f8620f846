#include "ops/control/loop.h"

#include <algorithm>
#include <cmath>

#include "ops/control/trip_count.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

void verify_counts(const Loop& loop, const NodeInputs& node) {
  const uint64_t states = loop.state_count;
  const size_t inputs = loop.body->inputs.size();
  require(inputs + 1 == std::max<size_t>(node.input_count(), Loop::kFirstState) && states < inputs,
          "a body with {} inputs does not suit {} inputs and {} states", inputs, node.input_count(),
          loop.state_count);
  const size_t outputs = states + loop.records.size();
  require(loop.body->outputs.size() == 1 + outputs, "the body has {} outputs, not {}",
          loop.body->outputs.size(), 1 + outputs);
}

/// The body as it is in every pass, unless a state changes its shape.
std::optional<Graph> steady_body(const Loop& loop, const InferContext& context) {
  std::vector<SubgraphInput> inputs = {{{DType::i64, {}}}};
  for (size_t i = Loop::kFirstState; i < context.input_count(); ++i) {
    const bool is_fixed = i >= Loop::kFirstState + loop.state_count;
    inputs.push_back({context.input(i), is_fixed ? context.var(i) : Var()});
  }
  Graph body;
  try {
    body = context.specialize(*loop.body, inputs);
  } catch (const Error&) {
    // A body that does not suit its inputs is no fault in a loop that makes no pass.
    if (context.has_input(Loop::kLimit) || context.has_input(Loop::kCondition)) return {};
    throw;
  }
  for (int64_t i = 1; i <= loop.state_count; ++i) {
    if (body.values[body.outputs[i].value].type != inputs[i].type) return {};
  }
  return body;
}

std::optional<int64_t> count_passes(const Loop& loop, const InferContext& context,
                                    const Graph& body) {
  int64_t limit = kEndless;
  if (context.has_input(Loop::kLimit)) {
    if (!context.var(Loop::kLimit).constant()) return {};
    limit = std::max<int64_t>(context.value(Loop::kLimit).to_int(), 0);
  }
  if (context.has_input(Loop::kCondition)) {
    if (!context.var(Loop::kCondition).constant()) return {};
    if (!condition_holds(context.value(Loop::kCondition).view())) return 0;
  }
  if (limit <= 1) return limit;
  std::vector<Tensor> first_states;
  for (int64_t i = 0; i < loop.state_count; ++i) {
    first_states.push_back(context.var(Loop::kFirstState + i).constant());
  }
  const std::optional<int64_t> own = trip_count(body, first_states);
  if (!own || std::min(*own, limit) == kEndless) return {};
  return std::min(*own, limit);
}

/// Makes fixed inputs of the states that the body passes on unchanged, so that weights among them
/// are packed once. Returns nothing if there are none.
std::vector<Var> without_idle_states(const Loop& loop, const ExpandContext& context) {
  const auto is_idle = [&](int64_t state) {
    return loop.body->outputs[1 + state].value == loop.body->inputs[1 + state].value;
  };
  int64_t idle = 0;
  for (int64_t i = 0; i < loop.state_count; ++i) idle += is_idle(i) ? 1 : 0;
  if (idle == 0 || (idle == loop.state_count && loop.records.empty())) return {};

  Graph body = *loop.body;
  std::vector<Var> inputs = context.inputs();
  for (int64_t i = loop.state_count; i-- > 0;) {
    if (!is_idle(i)) continue;
    std::rotate(body.inputs.begin() + 1 + i, body.inputs.begin() + 2 + i, body.inputs.end());
    const auto state = inputs.begin() + Loop::kFirstState + i;
    std::rotate(state, state + 1, inputs.end());
    body.outputs.erase(body.outputs.begin() + 1 + i);
  }
  const size_t count = body.outputs.size() - 1;
  const Loop busy{std::make_shared<const Graph>(std::move(body)), loop.state_count - idle,
                  loop.records};
  std::vector<Var> outputs = context.builder().add(busy, inputs, count);
  for (int64_t i = 0; i < loop.state_count; ++i) {
    if (is_idle(i)) outputs.insert(outputs.begin() + i, context.input(Loop::kFirstState + i));
  }
  return outputs;
}

}  // namespace

std::vector<Var> Loop::expand(const ExpandContext& context) const {
  verify_counts(*this, context);
  if (std::vector<Var> outputs = without_idle_states(*this, context); !outputs.empty())
    return outputs;
  const Var limit = context.optional_input(kLimit);
  require(!limit || (is_integer(limit.dtype()) && limit.shape().product() == 1),
          "the limit must be one integer");
  const size_t outputs = body->outputs.size() - 1;
  if ((!limit || limit.dtype() == DType::i64) && context.output_count() == outputs) return {};
  require(outputs > 0, "it has no outputs");
  std::vector<Var> inputs = context.inputs();
  if (limit) inputs[kLimit] = cast(limit, DType::i64);
  return context.builder().add(*this, inputs, outputs);
}

void Loop::infer(InferContext& context) const {
  if (context.has_input(kCondition)) verify_condition(context.input(kCondition));
  for (size_t i = 0; i < context.output_count(); ++i) context.set_dynamic_output(i);
  const std::optional<Graph> pass = steady_body(*this, context);
  if (!pass) return;

  const std::optional<int64_t> passes = count_passes(*this, context, *pass);
  for (size_t i = 0; i < context.output_count(); ++i) {
    std::optional<TensorType> type = pass->values[pass->outputs[1 + i].value].type;
    if (type && i >= state_count) type = recorded_type(records[i - state_count], *type, passes);
    if (type) context.set_output(i, *type);
  }
}

std::optional<TensorType> recorded_type(Record record, const TensorType& item,
                                        std::optional<int64_t> passes) {
  if (record != Record::all) return item;
  if (!passes) return {};
  TensorType stack = item;
  stack.shape.insert(0, *passes);
  return stack;
}

void verify_condition(const TensorType& type) {
  require(type.shape.product() == 1, "a condition must be one element, not {}", type);
}

void verify_next_state(size_t index, const TensorType& state, const TensorType& next) {
  require(next.dtype == state.dtype, "state {} is {}, but the body makes it {}", index, state.dtype,
          next.dtype);
}

bool condition_holds(const TensorView& condition) {
  if (condition.type.dtype == DType::boolean)
    return *static_cast<const uint8_t*>(condition.data) != 0;
  return visit_dtype(condition.type.dtype, [&]<class T>() {
    return std::abs(static_cast<float>(*static_cast<const T*>(condition.data))) > 1e-5F;
  });
}

}  // namespace wrenlite::ops

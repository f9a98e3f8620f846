#include "ops/control/scan.h"

#include "ops/control/control_flow.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

Var reversed_if(bool reverse, Var x, int64_t axis) {
  return reverse ? slice(x, axis, -1, INT64_MIN, -1) : x;
}

}  // namespace

std::vector<Var> Scan::expand(const ExpandContext& context) const {
  const uint64_t states = state_count;
  require(!scanned.empty() && states < context.input_count() &&
              scanned.size() <= context.input_count() - states,
          "{} inputs do not suit {} states and {} scanned ones", context.input_count(), state_count,
          scanned.size());
  require(body->outputs.size() == states + stacked.size() && !body->outputs.empty(),
          "the body has {} outputs, not {}", body->outputs.size(), states + stacked.size());
  const auto length_of = [&](size_t i) {
    const Shape shape = context.input(states + i).shape();
    return shape[shape.resolve_axis(scanned[i].axis)];
  };

  LoopBuilder loop(context.builder());
  loop.limit(context.builder().constant(Tensor::scalar(length_of(0))));
  std::vector<Var> inputs;
  for (size_t i = 0; i < states; ++i) inputs.push_back(loop.state(context.input(i)));
  for (size_t i = 0; i < scanned.size(); ++i) {
    require(length_of(i) == length_of(0), "the scanned inputs have lengths {} and {}", length_of(0),
            length_of(i));
    const Var x = reversed_if(scanned[i].reverse, context.input(states + i), scanned[i].axis);
    inputs.push_back(gather(loop.fixed(x), loop.counter(), scanned[i].axis));
  }
  for (const Var x : context.inputs(inputs.size())) inputs.push_back(loop.fixed(x));
  const std::vector<Var> results = loop.body().inline_graph(*body, inputs);
  for (size_t i = 0; i < states; ++i) loop.assign(inputs[i], results[i]);
  for (size_t i = states; i < results.size(); ++i) loop.record(results[i], Record::all);

  auto [outputs, stacks] = loop.finish();
  for (size_t i = 0; i < stacks.size(); ++i) {
    const Var stack = reversed_if(stacked[i].reverse, stacks[i], 0);
    outputs.push_back(context.builder().add(MoveFirstAxis{stacked[i].axis}, {stack}));
  }
  return outputs;
}

std::vector<Var> MoveFirstAxis::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const int place = x.shape().resolve_axis(axis);
  Dims permutation = Dims::iota(x.rank()).slice(1, x.rank());
  permutation.insert(place, 0);
  return {transpose(x, permutation)};
}

}  // namespace wrenlite::ops

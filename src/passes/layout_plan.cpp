#include "passes/layout_plan.h"

namespace wrenlite::passes {

NodeOperands operands_of(const Graph& graph, const Node& node,
                         const std::vector<ValuePlace>& places) {
  const auto layout_of = [&](ValueId id) {
    return places[id].layout ? &*places[id].layout : nullptr;
  };
  PooledVector<NodeOperands::Input> inputs(node.inputs.size());
  PooledVector<NodeOperands::Output> outputs(node.outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueId id = node.inputs[i];
    if (id != kNoValue) inputs[i] = {layout_of(id), &graph.values[id].constant};
  }
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = layout_of(node.outputs[i]);
  return {std::move(inputs), std::move(outputs)};
}

ValuePlace embedded_place(const Graph& graph, const EmbeddedPart& part,
                          const std::vector<ValuePlace>& places) {
  const ValueId whole = graph.nodes[part.node].outputs[0];
  const Strides& strides = places[whole].layout->strides;
  int64_t offset = 0;
  for (int axis = 0; axis < part.at.rank(); ++axis) offset += part.at[axis] * strides[axis];
  return {whole, offset, Layout{graph.type(part.value), strides}};
}

void resolve_owners(std::vector<ValuePlace>& places) {
  PooledVector<ValueId> chain;
  for (ValueId value = 0; value < places.size(); ++value) {
    ValueId last = value;
    for (chain.clear(); places[last].owner != last; last = places[last].owner)
      chain.push_back(last);
    for (size_t i = chain.size(); i-- > 1;) {
      places[chain[i - 1]].offset += places[chain[i]].offset;
      places[chain[i - 1]].owner = last;
    }
  }
}

}  // namespace wrenlite::passes

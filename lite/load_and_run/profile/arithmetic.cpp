#include "lite/load_and_run/profile/arithmetic.h"

#include <algorithm>

#include "graph/bind_context.h"
#include "graph/graph.h"

namespace wrenlite::tool {

std::optional<double> count_operations(const StepInfo& step) {
  if (step.node->op.has_subgraphs()) return std::nullopt;
  // The step's own list leaves out absent inputs.
  PooledVector<NodeOperands::Input> inputs(step.node->inputs.size());
  std::vector<Layout> layouts(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueId id = step.node->inputs[i];
    if (id != kNoValue) inputs[i].layout = &(layouts[i] = Layout::dense(step.graph->type(id)));
  }
  return step.node->op.operation_count({std::move(inputs), {&step.outputs[0].layout}});
}

int64_t count_bytes(const StepInfo& step) {
  int64_t written = 0;
  for (const StepInfo::Operand& output : step.outputs) written += output.layout.bytes();
  const bool reads_a_part = step.node->op.has_flow(Flow::looks_up);
  int64_t total = written;
  for (const StepInfo::Operand& input : step.inputs) {
    // A broadcast view is larger than its memory.
    const int64_t bytes = std::min(input.layout.bytes(), input.block.bytes);
    total += reads_a_part ? std::min(bytes, written) : bytes;
  }
  return total;
}

}  // namespace wrenlite::tool

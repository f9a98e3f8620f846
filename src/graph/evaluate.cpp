#include "graph/evaluate.h"

#include <utility>

#include "dnn/reference/kernels.h"
#include "graph/layout_context.h"

namespace wrenlite {
namespace {

// What a folded result may have on top of kFoldingGrowth.
constexpr int64_t kFoldingAllowance = int64_t{4} << 20;

/// The elements at `layout` and `offset` in `memory`, as a row-major tensor.
Tensor gathered(const Tensor& memory, const Layout& layout, int64_t offset) {
  if (layout.is_dense() && layout.shape.product() == memory.size()) {
    return memory.reshaped(layout.shape);
  }
  Tensor result(layout);
  const auto* first = static_cast<const std::byte*>(memory.data());
  if (result.size() > 0) first += offset * element_bytes(layout.dtype);
  dnn::copy_elements(layout, first, Layout::dense(layout), result.data());
  return result;
}

}  // namespace

bool is_worth_folding(const Graph& graph, const Node& node,
                      std::span<const InferContext::Output> outputs) {
  // Only a plan can run a loop, and it may take any time.
  if (node.op.has_subgraphs() || node.op.is_random()) return false;
  int64_t budget = kFoldingAllowance;
  for (const ValueId id : node.inputs) {
    if (id == kNoValue) continue;
    if (!graph.values[id].constant) return false;
    budget += kFoldingGrowth * graph.type(id).bytes();
  }
  for (const InferContext::Output& output : outputs) {
    if (output.type) budget -= output.type->bytes();
  }
  return budget >= 0;
}

PooledVector<Tensor> evaluate(const Operator& op, std::span<const Tensor> inputs,
                              std::span<const InferContext::Output> outputs,
                              const dnn::Kernels& kernels) {
  PooledVector<Layout> all_layouts(inputs.size() + outputs.size());
  const std::span output_layouts = std::span(all_layouts).subspan(inputs.size());
  PooledVector<NodeOperands::Input> arguments(inputs.size());
  PooledVector<NodeOperands::Output> layouts(outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) arguments[i] = {&(all_layouts[i] = Layout::dense(inputs[i].type())), &inputs[i]};
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].type) layouts[i] = &(output_layouts[i] = Layout::dense(*outputs[i].type));
  }
  LayoutContext choices({arguments, layouts});
  op.layout(choices);

  PooledVector<Tensor> memory(inputs.begin(), inputs.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const LayoutRule& rule = choices.input_choice(i).rule;
    if (!rule.allows(choices.input(i))) {
      memory[i] = Tensor(inputs[i].type());
      const Layout given =
          std::exchange(all_layouts[i], Layout::dense(inputs[i].type(), rule.order));
      arguments[i].constant = nullptr;
      dnn::copy_elements(given, inputs[i].data(), all_layouts[i], memory[i].data());
    }
  }
  if (const auto& view = choices.view()) {
    return {gathered(memory[0], {*outputs[0].type, view->strides}, view->offset)};
  }

  PooledVector<const void*> sources(std::max(inputs.size(), kMinFrameInputs));
  for (size_t i = 0; i < inputs.size(); ++i) sources[i] = memory[i] ? memory[i].data() : nullptr;
  PooledVector<Tensor> results(outputs.size());
  PooledVector<void*> targets(std::max(outputs.size(), kMinFrameOutputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    targets[i] = &results[i];
    if (layouts[i] == nullptr) continue;
    output_layouts[i] = Layout::dense(*outputs[i].type, choices.output_rule(i).order);
    results[i] = Tensor(*outputs[i].type);
    targets[i] = results[i].data();
  }
  if (choices.has_work()) {
    const dnn::Kernel kernel = op.bind(BindContext({arguments, layouts}, kernels, 1));
    const Buffer scratch(kernel.scratch_bytes);
    dnn::ThreadPool this_thread;
    kernel.run({sources.data(), targets.data(), scratch.data(), &this_thread});
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (layouts[i] != nullptr && !layouts[i]->is_dense())
      results[i] = gathered(results[i], *layouts[i], 0);
  }
  return results;
}

}  // namespace wrenlite

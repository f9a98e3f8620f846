// A product that quantises its rows takes in the RMS normalisation or the gate that makes them, so
// that they are never stored as floats.

#include "ops/elementwise/elementwise.h"
#include "ops/fused/quantized.h"
#include "ops/layers/normalization.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

using Prologue = dnn::WeightOnlyProblem::Prologue;

bool quantizes_rows(const Node& node) {
  const auto* product = node.op.as<ops::WeightOnlyMatMul>();
  return product != nullptr && product->quantizes_a;
}

}  // namespace

void fuse_block_prologues(Graph& graph) {
  std::vector<bool> has_other_reader(graph.values.size());
  for (const Port& port : graph.outputs) has_other_reader[port.value] = true;
  for (const Node& node : graph.nodes) {
    for (size_t i = quantizes_rows(node) ? 1 : 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] != kNoValue) has_other_reader[node.inputs[i]] = true;
    }
  }
  const Matcher matcher(graph);
  for (Node& node : graph.nodes) {
    if (!quantizes_rows(node) || has_other_reader[node.inputs[0]]) continue;
    const TensorType& rows = graph.type(node.inputs[0]);
    const Node* source = matcher.producer(node.inputs[0]);
    const auto* norm = source != nullptr ? source->op.as<ops::Normalize>() : nullptr;
    ops::BlockProduct fused{.product = *node.op.as<ops::WeightOnlyMatMul>()};
    if (norm != nullptr && !norm->centre && source->input(2) == kNoValue &&
        rows.shape.resolve_axis(norm->axis) == rows.shape.rank() - 1) {
      fused.prologue = Prologue::normalize;
      fused.epsilon = norm->epsilon;
    } else if (matcher.binary(node.inputs[0], dnn::BinaryFunction::mul) &&
               graph.type(source->inputs[0]) == rows && graph.type(source->inputs[1]) == rows) {
      fused.prologue = Prologue::gate;
    } else {
      continue;
    }
    node.op = fused;
    node.inputs[0] = source->inputs[0];
    node.set_input(ops::BlockProduct::kFactors, source->input(1));
  }
}

}  // namespace wrenlite::passes

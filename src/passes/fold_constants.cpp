#include <algorithm>

#include "dnn/core/quantized.h"
#include "dnn/reference/kernels.h"
#include "graph/specialize.h"
#include "ops/quantized/quantize.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

/// Uses the reference kernels, so that an optimised model is the same on every processor.
void fold_unless(Graph& graph, FunctionRef<bool(const Node&)> is_kept) {
  const auto is_known = [&](ValueId id) { return id == kNoValue || graph.constant(id); };
  int64_t foldable_bytes = folding_limit(graph);
  std::erase_if(graph.nodes, [&](const Node& node) {
    if (foldable_bytes < 0 || !std::all_of(node.inputs.begin(), node.inputs.end(), is_known) ||
        is_kept(node))
      return false;
    std::vector<Tensor> results;
    try {
      results = fold(graph, node, dnn::reference_kernels());
    } catch (const Error&) {
      return false;  // It may be in a branch that is never taken. If it is reached, it fails then.
    }
    for (size_t i = 0; i < results.size(); ++i) {
      graph.values[node.outputs[i]].constant = results[i];
      graph.values[node.outputs[i]].type = results[i].type();
      foldable_bytes -= results[i].type().bytes();
    }
    return !results.empty();
  });
}

}  // namespace

void fold_constants(Graph& graph) {
  fold_unless(graph, [](const Node&) { return false; });
}

void fold_all_but_quantized_weights(Graph& graph) {
  fold_unless(graph, [&](const Node& node) {
    const Tensor x = graph.constant(node.input(0));
    return node.op.as<ops::Dequantize>() && x && dnn::is_byte(x.dtype());
  });
}

}  // namespace wrenlite::passes

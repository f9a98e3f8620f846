#include <algorithm>

#include "dnn/reference/kernels.h"
#include "graph/specialize.h"
#include "passes/passes.h"

namespace wrenlite::passes {

/// Uses the reference kernels, so that an optimised model is the same on every processor.
void fold_constants(Graph& graph) {
  const auto is_known = [&](ValueId id) { return id == kNoValue || graph.constant(id); };
  int64_t foldable_bytes = folding_limit(graph);
  std::erase_if(graph.nodes, [&](const Node& node) {
    if (foldable_bytes < 0 || !std::all_of(node.inputs.begin(), node.inputs.end(), is_known))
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

}  // namespace wrenlite::passes

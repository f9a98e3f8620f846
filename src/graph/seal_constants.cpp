#include "graph/seal_constants.h"

#include "dnn/core/tensor_storage.h"

namespace wrenlite {

void seal_constants(const Graph& graph) {
  for (const Value& value : graph.values) {
    if (value.constant) value.constant.storage()->seal();
  }
  for (const Node& node : graph.nodes) {
    Operator(node.op).rewrite_subgraphs([](Subgraph& subgraph) { seal_constants(*subgraph); });
  }
}

}  // namespace wrenlite

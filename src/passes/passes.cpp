#include "passes/passes.h"

namespace wrenlite::passes {

void optimize_model(Graph& graph) {
  for (const auto pass : {fold_constants, fold_channel_affine, merge_siblings}) {
    graph.remove_dead_code();
    pass(graph);
  }
  graph.remove_dead_code();
  for (Node& node : graph.nodes) {
    node.op.rewrite_subgraphs([](Subgraph& subgraph) {
      Graph copy = *subgraph;
      optimize_model(copy);
      subgraph = std::make_shared<const Graph>(std::move(copy));
    });
  }
}

void optimize_plan(Graph& graph) {
  for (const auto pass :
       {recognize_activations, recognize_normalizations, fuse_attention, fold_channel_gates,
        fuse_epilogues, skip_unread_rows, fuse_conv_chains, fuse_elementwise_chains}) {
    pass(graph);
    graph.remove_dead_code();
  }
}

}  // namespace wrenlite::passes

#include "passes/passes.h"

#include <algorithm>

#include "dnn/core/quantized.h"

namespace wrenlite::passes {

void optimize_model(Graph& graph) {
  for (const auto pass : {fold_all_but_quantized_weights, lower_quantized_layers, fold_constants,
                          fold_channel_affine, merge_siblings}) {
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
  const auto run = [&](std::initializer_list<void (*)(Graph&)> passes) {
    for (const auto pass : passes) {
      pass(graph);
      graph.remove_dead_code();
    }
  };
  run({recognize_activations, recognize_normalizations});
  const auto holds_bytes = [](const Value& v) { return v.type && dnn::is_byte(v.type->dtype); };
  if (std::any_of(graph.values.begin(), graph.values.end(), holds_bytes)) {
    run({hoist_quantization, tabulate_byte_functions, average_in_integers, fuse_integer_epilogues,
         fuse_quantized_binaries});
  }
  run({fuse_attention, fold_channel_gates, fuse_epilogues, skip_unread_rows, fuse_conv_chains,
       fuse_elementwise_chains});
}

}  // namespace wrenlite::passes

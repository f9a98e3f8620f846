#pragma once

#include "graph/graph.h"

namespace wrenlite::passes {

/// Everything that changes weights. It runs once, when a model is loaded, and reaches into
/// subgraphs. It assumes nothing about the inputs' shapes.
void optimize_model(Graph& graph);

/// Everything that needs shapes. It runs for each plan, on a specialised graph.
void optimize_plan(Graph& graph);

// The passes of optimize_model().
void fold_constants(Graph& graph);
void fold_channel_affine(Graph& graph);
void merge_siblings(Graph& graph);

// The passes of optimize_plan().
void recognize_activations(Graph& graph);
void recognize_normalizations(Graph& graph);
void fuse_attention(Graph& graph);
void fold_channel_gates(Graph& graph);
void fuse_epilogues(Graph& graph);
void skip_unread_rows(Graph& graph);
void fuse_conv_chains(Graph& graph);
void fuse_elementwise_chains(Graph& graph);

}  // namespace wrenlite::passes

#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::quantize {

/// A convolution, matrix product or embedding whose weights become int8.
struct Layer {
  /// The input that holds the weights. If that is 1, input 0 is the activation.
  size_t weights = 1;
  /// The axis of the weights that gets a scale for each index.
  int scaled_axis = 0;
  /// The axis of the result that a bias runs along.
  int channel_axis = -1;
  /// Whether only its weights are rounded, and only to store them.
  bool computes_in_float = false;

  bool is_embedding() const { return weights == 0; }
};

/// What to quantise in a graph.
struct Placement {
  /// By the node's index.
  std::map<size_t, Layer> layers;
  /// The values that go through bytes.
  std::set<ValueId> activations;
  /// The nodes that read each of those from the bytes. Others still get the floats.
  std::set<std::pair<size_t, ValueId>> byte_reads;
};

/// What stays in float.
struct Exemptions {
  /// By the node's index. They keep their float32 weights too.
  std::set<size_t> layers;
  /// Layers that read these compute in float.
  std::set<ValueId> activations;
};

/// All that could be quantised, by the node's index.
std::map<size_t, Layer> find_layers(const Graph& graph);

/// `patterns` holds names of nodes, or shell patterns. It is an Error if one matches no layer.
std::set<size_t> layers_named(const Graph& graph, const std::vector<std::string>& patterns);

/// Rounds as few values as will keep the tensors between convolutions in bytes. `layers` are those
/// of find_layers().
Placement place_quantization(const Graph& graph, const std::map<size_t, Layer>& layers,
                             const Exemptions& exemptions);

}  // namespace wrenlite::quantize

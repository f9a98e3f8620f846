#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::tool {

/// A convolution, matrix product or embedding whose weights become int8.
struct Layer {
  /// The input that holds the weights. If that is 1, input 0 is quantised too.
  size_t weights = 1;
  /// The axis of the weights that gets a scale for each index.
  int scaled_axis = 0;
  /// The axis of the result that a bias runs along.
  int channel_axis = -1;

  bool is_embedding() const { return weights == 0; }
};

/// What to quantise in a graph.
struct Placement {
  /// By the node's index.
  std::map<size_t, Layer> layers;
  /// How many more there would be, had none been kept in float.
  int64_t kept_layers = 0;
  /// The values that go through bytes.
  std::set<ValueId> activations;
  /// The nodes that read each of those from the bytes. Others still get the floats.
  std::set<std::pair<size_t, ValueId>> byte_reads;
};

/// Rounds as few values as will keep the tensors between convolutions in bytes. `keep_float` holds
/// names of nodes, or shell patterns; it is an Error if one matches no layer.
Placement place_quantization(const Graph& graph, const std::vector<std::string>& keep_float);

}  // namespace wrenlite::tool

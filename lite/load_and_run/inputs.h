#pragma once

#include <map>
#include <string>

#include "graph/graph.h"
#include "lite/load_and_run/options.h"

namespace wrenlite::tool {

using NamedTensors = std::map<std::string, Tensor>;

struct GivenInputs {
  NamedTensors tensors;
  bool has_picture = false;
};

/// The contents of an npy file or a picture, as `input` takes them.
Tensor read_sample(std::string_view file, const Port& input, const PictureOptions& picture);

/// The values that --input names, in the element types that the graph takes.
GivenInputs read_inputs(const Options& options, const Graph& graph);

/// Puts `tensors` into the network's inputs, and applies --batch_size to all of them.
void set_inputs(lite::Network& network, const NamedTensors& tensors, std::optional<int> batch_size);

}  // namespace wrenlite::tool

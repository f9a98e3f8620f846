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

/// `tensor` with the element type that `input` takes. It logs a conversion.
Tensor as_taken_by(const Port& input, const Tensor& tensor);

/// The contents of an npy file or a picture, as `input` takes them.
Tensor read_sample(std::string_view file, const Port& input, const PictureOptions& picture);

/// The values that --input names, in the element types that the graph takes.
GivenInputs read_inputs(const Options& options, const Graph& graph);

/// Repeats or cuts the items along the first axis. A scalar stays as it is.
Tensor with_batch_size(const Tensor& tensor, int64_t batch_size);

void set_inputs(lite::Network& network, const NamedTensors& tensors);

}  // namespace wrenlite::tool

#pragma once

#include <memory>
#include <vector>

#include "lite/load_and_run/inputs.h"
#include "lite/load_and_run/inspect/model_info.h"
#include "lite/load_and_run/model_nodes.h"
#include "lite/load_and_run/options.h"

namespace wrenlite::tool {

struct OpenNetwork {
  std::shared_ptr<lite::Network> network;
  /// The inputs that a file with test cases brings along.
  std::vector<NamedTensors> cases;
  /// Of the model before it was optimised.
  ModelInfo info;
  /// Null unless the options need it.
  std::unique_ptr<ModelNodes> nodes;
};

/// The model as its file has it, before any pass.
Graph import_graph(const Options& options);

/// Loads the model with the threads and cores that the options ask for.
OpenNetwork open_network(const Options& options);

}  // namespace wrenlite::tool

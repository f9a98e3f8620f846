#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::tool {

/// What can be told of a model without running it, as it was imported.
struct ModelInfo {
  struct Declared {
    std::string name;
    /// Such as "float32 {batch,3,?,?}".
    std::string type;
  };

  std::vector<Declared> inputs;
  std::vector<Declared> outputs;
  /// With those in subgraphs.
  std::map<std::string, int64_t> operators;
  /// The elements of all constants.
  int64_t parameters = 0;
  int64_t parameter_bytes = 0;
};

ModelInfo describe_model(const Graph& graph);

}  // namespace wrenlite::tool

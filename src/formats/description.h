#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::formats {

/// What an ONNX file says that its graph does not keep.
struct Description {
  std::string producer_name;
  std::string graph_name;
  std::string domain;
  std::string doc_string;
  std::string graph_doc_string;
  /// ONNX Runtime reports this default for a file that has no version.
  int64_t version = INT64_MAX;
  /// The inputs that have an initializer as their default. They have no value in the graph.
  std::vector<Port> optional_inputs;
};

}  // namespace wrenlite::formats

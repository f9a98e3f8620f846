#pragma once

#include <memory>
#include <vector>

#include "lite/load_and_run/inputs.h"
#include "lite/load_and_run/options.h"

namespace wrenlite::tool {

struct OpenNetwork {
  std::shared_ptr<lite::Network> network;
  /// The inputs that a file with test cases brings along.
  std::vector<NamedTensors> cases;
};

/// Loads the model with the threads and cores that the options ask for.
OpenNetwork open_network(const Options& options);

}  // namespace wrenlite::tool

// All that keeps a model from running. Loading stops at the first of them.
#pragma once

#include <optional>

#include "lite/load_and_run/inspect/model_info.h"
#include "lite/load_and_run/options.h"

namespace wrenlite::tool {

struct Obstacle {
  std::string cause;
  /// The names of those that it stops.
  std::vector<std::string> nodes;
};

struct Diagnosis {
  /// Of as much as could be imported.
  std::optional<ModelInfo> info;
  std::vector<Obstacle> obstacles;
};

/// Imports each node on its own, and then infers each whose inputs' types are known. A .mge or
/// encrypted file that cannot be imported gives one obstacle, which names all missing operators.
Diagnosis diagnose(const Options& options);

}  // namespace wrenlite::tool

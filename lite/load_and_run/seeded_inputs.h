// Inputs that the command line leaves out.
#pragma once

#include "lite/load_and_run/inputs.h"

namespace wrenlite::tool {

struct SeededInputs {
  /// Those that were given, and those that were made.
  NamedTensors tensors;
  /// The open extents that had to be guessed, such as "batch=1".
  std::vector<std::string> guesses;
};

/// Makes the inputs that `given` lacks. An open extent comes from --shape or --dim, or from a given
/// input with an axis of the same name. Otherwise a batch is 1, and a length is the first of some
/// usual ones that `suits` the model.
SeededInputs seed_missing_inputs(const std::vector<Port>& inputs, const NamedTensors& given,
                                 const SeedOptions& options,
                                 FunctionRef<bool(const NamedTensors&)> suits);

/// Whether the graph takes these inputs. It is run only if some of its shapes depend on data.
bool accepts_inputs(const std::shared_ptr<const Graph>& graph, const NamedTensors& tensors);

}  // namespace wrenlite::tool

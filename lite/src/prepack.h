#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "dnn/core/tensor.h"

namespace wrenlite {

class NetworkCore;

/// Writes the network's model as a .wren file that also has its weights packed for each of the
/// instruction sets, which commas separate. Which forms are needed depends on the inputs' shapes,
/// so it runs on `inputs`, or else on the present ones. The outputs stay as they are.
void save_prepacked(NetworkCore& network, const std::string& path,
                    std::string_view instruction_sets,
                    std::optional<std::span<const TensorView>> inputs = {});

}  // namespace wrenlite

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/model.h"

namespace wrenlite {

class NetworkCore;

/// Writes a .wren file that also has the weights packed for each of the instruction sets, which
/// commas separate. Which forms are needed depends on the inputs' shapes, so it runs on `inputs`,
/// or else on zeros of the declared shapes, with 1 for each open extent.
void save_prepacked(const Model& model, const std::string& path, std::string_view instruction_sets,
                    std::optional<std::span<const TensorView>> inputs, const RunLimits& limits);

/// The same on the network's present inputs. Its outputs stay as they are.
void save_prepacked(NetworkCore& network, const std::string& path,
                    std::string_view instruction_sets);

}  // namespace wrenlite

#pragma once

#include <cstddef>
#include <vector>

namespace wrenlite::fuzz {

/// Small .wren files, each with an input "x" and an output "y". Between them they have fixed, open
/// and data-dependent shapes, a run that can fail and one that never ends.
const std::vector<std::vector<std::byte>>& api_models();

}  // namespace wrenlite::fuzz

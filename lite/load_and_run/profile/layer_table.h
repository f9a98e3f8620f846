#pragma once

#include "lite/load_and_run/profile/profile.h"

namespace wrenlite::tool {

/// Prints the `count` slowest layers, and the totals for each operator.
void print_layers(const Profile& profile, const Machine& machine, size_t count);

}  // namespace wrenlite::tool

#pragma once

#include "lite/load_and_run/options.h"

namespace wrenlite::tool {

/// Loads one copy of the network and times it. Only the first copy writes files and results.
void run_job(const Options& options, bool is_first_copy);

}  // namespace wrenlite::tool

#pragma once

#include "lite/load_and_run/options.h"

namespace wrenlite::tool {

/// Does all that the command line asks for, and returns the exit status.
int run_job(const Options& options);

}  // namespace wrenlite::tool

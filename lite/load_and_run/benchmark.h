#pragma once

#include "lite/load_and_run/findings.h"
#include "lite/load_and_run/open_network.h"
#include "lite/load_and_run/test_cases.h"

namespace wrenlite::tool {

/// What the timed runs leave for the checks and reports that follow them.
struct Benchmark {
  OpenNetwork opened;
  /// With all of their inputs.
  std::vector<TestCase> cases;
  /// For each case, unless nothing has run.
  std::vector<std::vector<Tensor>> outputs;
  bool has_picture = false;
};

/// Loads the copies of the network, and times each test on all of them at once. It notes the times
/// and the memory in `findings`. Only the first copy writes dumps.
Benchmark run_benchmark(const Options& options, Findings& findings);

}  // namespace wrenlite::tool

#pragma once

#include "lite/load_and_run/inputs.h"

namespace wrenlite::tool {

/// One set of inputs to time the model on, and what it should give for them.
struct TestCase {
  /// Of its folder, if it has one.
  std::string name;
  NamedTensors inputs;
  /// By the output's index. Some or all may be missing.
  std::map<size_t, Tensor> expected;
};

/// At least one case, from those that the model file `stored` and from --expect.
std::vector<TestCase> find_test_cases(const std::vector<NamedTensors>& stored,
                                      const std::string& expect, const Graph& graph);

/// One more than the highest N of the input_N files in the --expect folder, or 0.
size_t count_input_files(const std::string& expect);

/// Writes output_N.npy files, which --expect reads. No name from the model becomes a path.
void save_outputs(const std::vector<Tensor>& outputs, const std::string& folder);

}  // namespace wrenlite::tool

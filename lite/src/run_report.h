// JSON reports on the steps of a run.
#pragma once

#include <string>
#include <vector>

#include "runtime/observer.h"

namespace wrenlite {

class RunReport {
 public:
  /// `operations` is the step's arithmetic, if the caller has counted it.
  void add(const StepInfo& step, std::optional<double> operations = {});

  /// In the layout of MegEngine's profiles, which its analyser reads.
  std::string profile_json() const;
  /// The arena's size, and the offset, size and lifetime of each value and scratch block in it.
  std::string memory_json() const;

 private:
  struct Operand {
    int64_t id;
    std::string name;
    TensorType type;
    StepInfo::Block block;
  };

  struct Step {
    std::string node_name;
    std::string operator_name;
    std::string algorithm;
    std::vector<Operand> inputs;
    std::vector<Operand> outputs;
    StepInfo::Block scratch;
    double seconds;
    std::optional<double> operations;
  };

  std::vector<Step> steps_;
  int64_t arena_bytes_ = 0;
};

}  // namespace wrenlite

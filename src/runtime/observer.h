#pragma once

#include <string_view>
#include <vector>

#include "dnn/core/layout.h"

namespace wrenlite {

/// One step of a plan, as a profiler or a dump sees it. It is valid only during the call.
struct StepInfo {
  struct Operand {
    /// Unique among the values of the run.
    int64_t id = 0;
    std::string_view name;
    Layout layout;
    const void* data = nullptr;
  };

  /// The step's position in the run.
  int64_t index = 0;
  std::string_view node_name;
  std::string_view operator_name;
  std::string_view algorithm;
  std::vector<Operand> inputs;
  /// An output may have overwritten an input.
  std::vector<Operand> outputs;
  /// The time that the kernel took.
  double seconds = 0;
};

class StepObserver {
 public:
  virtual ~StepObserver() = default;
  /// Called after each step, on the thread that runs the session.
  virtual void on_step(const StepInfo& step) = 0;
};

}  // namespace wrenlite

#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "dnn/core/layout.h"

namespace wrenlite {

struct Graph;
struct Node;

/// One step of a plan, as a profiler or a dump sees it. It is valid only during the call.
struct StepInfo {
  /// Memory that one value owns. Views of that value share it.
  struct Block {
    /// The id of the owner.
    int64_t id = 0;
    int64_t bytes = 0;
    /// Empty for memory outside the arena.
    std::optional<int64_t> arena_offset;
  };

  struct Operand {
    /// Unique among the values of the run.
    int64_t id = 0;
    std::string_view name;
    Layout layout;
    const void* data = nullptr;
    bool is_constant = false;
    Block block;
  };

  /// The step's position in the run.
  int64_t index = 0;
  /// The plan's graph, and the step's node in it.
  const Graph* graph = nullptr;
  const Node* node = nullptr;
  std::string_view node_name;
  std::string_view operator_name;
  std::string_view algorithm;
  /// Without those that are absent.
  std::vector<Operand> inputs;
  /// An output may have overwritten an input.
  std::vector<Operand> outputs;
  Block scratch;
  /// What the whole plan needs.
  int64_t arena_bytes = 0;
  std::chrono::steady_clock::time_point start;
  /// The time that the kernel took.
  double seconds = 0;
};

/// Its functions are called on the thread that runs the session.
class StepObserver {
 public:
  virtual ~StepObserver() = default;
  /// Whether the observer looks at the operands' elements, which must then be in host memory.
  virtual bool reads_elements() const { return true; }
  /// The inputs are still whole here. The step has no outputs or times yet.
  virtual void before_step(const StepInfo&) {}
  /// Called after each step.
  virtual void on_step(const StepInfo& step) = 0;
};

}  // namespace wrenlite

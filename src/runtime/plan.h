#pragma once

#include <span>
#include <vector>

#include "dnn/core/kernels.h"
#include "dnn/core/platform.h"
#include "graph/graph.h"
#include "passes/assign_layouts.h"
#include "passes/exactness.h"
#include "runtime/observer.h"

namespace wrenlite {

/// A specialised graph as a flat list of kernels, with every operand's place decided.
class Plan {
 public:
  using Binder = FunctionRef<dnn::Kernel(const Operator& op, NodeOperands operands)>;

  Plan(Graph graph, Binder bind);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const Graph& graph() const { return graph_; }
  int64_t arena_bytes() const { return arena_bytes_; }

  /// Points the steps at their memory. For a dynamic output, `outputs` holds the address of a
  /// Tensor.
  void attach(std::span<const TensorView> inputs, std::span<void* const> outputs, std::byte* arena);
  void run(dnn::ThreadPool& pool);

  /// Running totals that keep indices and ids unique over the plans of one run.
  struct Numbering {
    int64_t steps = 0;
    int64_t values = 0;
  };
  void run_observed(dnn::ThreadPool& pool, StepObserver& observer, Numbering& numbering);

 private:
  struct Step {
    dnn::Kernel kernel;
    dnn::Frame frame;
    size_t node = 0;
    platform::Denormals denormals = platform::Denormals::kept;
  };

  /// The memory of an owner: an offset into the arena, or one of the graph's inputs or outputs.
  struct Home {
    enum class Kind : uint8_t { constant, arena, input, output };
    Kind kind = Kind::constant;
    int64_t index = 0;
    int64_t byte_offset = 0;
  };

  /// An entry of pointers_ that attach() fills in.
  struct Slot {
    size_t pointer = 0;
    Home home;
  };

  void bind_kernels(Binder bind, const passes::Exactness& exactness);
  std::vector<Home> find_homes();
  void link_operands(const std::vector<Home>& homes);
  void run_step(Step& step, dnn::ThreadPool& pool);
  std::vector<StepInfo::Operand> describe_operands(const std::vector<ValueId>& ids,
                                                   const void* const* pointers,
                                                   int64_t first_id) const;

  Graph graph_;
  passes::LayoutPlan layouts_;
  std::vector<Step> steps_;
  /// The operands of all frames.
  std::vector<void*> pointers_;
  std::vector<Slot> arena_slots_;
  std::vector<Slot> external_slots_;
  std::vector<int64_t> scratch_offsets_;
  int64_t arena_bytes_ = 0;
  std::byte* attached_arena_ = nullptr;
  /// Receives the dynamic outputs that nothing reads.
  std::vector<std::unique_ptr<Tensor>> unread_;
};

}  // namespace wrenlite

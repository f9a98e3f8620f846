#pragma once

#include <list>

#include "dnn/core/budget.h"
#include "runtime/options.h"
#include "runtime/plan.h"
#include "runtime/plan_cache.h"
#include "runtime/random_states.h"
#include "runtime/state.h"

namespace wrenlite {

class FoldCache;

/// Whether the thread's Budget has refused memory in this load or run.
bool met_memory_limit();

/// A graph and its recent plans. A plan covers as much of the graph as has known shapes; the rest
/// is a stage of its own, which is planned when the data that it waits for has been computed.
class Stage {
 public:
  struct Run {
    const SessionOptions& options;
    RandomStates& random_states;
    PlanCache& cache;
    /// It is not asked for the outputs that are states.
    OutputMemory outputs;
    /// By Port::state. They take the place of those inputs and outputs.
    std::span<State> states;
    StepObserver* observer = nullptr;
    Plan::Numbering numbering;
  };

  explicit Stage(std::shared_ptr<const Graph> graph, int depth = 0);
  ~Stage();

  const Graph& graph() const { return *graph_; }
  void forget_plans();
  void prepare(std::span<const TensorView> inputs, const Run& run);
  void run(std::span<const TensorView> inputs, Run& run);

  /// The plan of the last run, if it covers the whole graph and holds whatever the elements of the
  /// first `varying` inputs are. `pin` then keeps it from being evicted, and must end before the
  /// next call of run().
  Plan* repeatable_plan(size_t varying, std::optional<PlanCache::Pin>& pin);

 private:
  class Entry;
  struct Lineage;

  /// The inputs as planning may see them: with the states, and without the elements of those on a
  /// device.
  std::span<const TensorView> readable(std::span<const TensorView> inputs, const Run& run);
  Entry& entry_for(std::span<const TensorView> inputs, const Run& run);
  bool refit_entry(std::span<const TensorView> inputs, const Run& run);
  bool refit_entry(const std::shared_ptr<Lineage>& lineage, std::span<const TensorView> inputs,
                   const Run& run);
  std::list<Entry>::iterator spare_entry(const Lineage& lineage, bool has_come_back,
                                         const PlanCache& cache);
  void add_entry(std::span<const TensorView> inputs, const Run& run);
  void separate_input_classes(std::span<const TensorView> inputs);
  void drop_old_entries();

  std::shared_ptr<const Graph> graph_;
  int depth_;
  /// Each stage holds all that follows it, so a chain of them can be far larger than the model.
  Charge graph_bytes_;
  bool has_states_;
  /// Whether plans are made so that they can be refitted. A model of fixed shapes pays nothing.
  bool expects_changes_;
  /// The most recently used comes first.
  std::list<Entry> entries_;
  std::shared_ptr<FoldCache> folds_;
  /// One per input. Those with the same number have had the same type in all plans so far.
  std::vector<int> input_classes_;
  /// Hashes of the inputs that plans were last refitted for.
  std::vector<uint64_t> recent_misses_;
  std::vector<TensorView> readable_inputs_;
};

}  // namespace wrenlite
